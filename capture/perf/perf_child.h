/* One "perf record" process, and the channels to it. */
#pragma once

#include "capture/perf/perf_plan.h"

struct perf_child {
    pid_t pid; /* 0 once it has been waited for */
    int exit_code;
    int output;            /* a pipe, which does not block; it ends when perf does */
    int commands, answers; /* pipes, for --control */
    int log;               /* a file with its messages */
};

#define PERF_CHILD_NONE ((struct perf_child){.output = -1, .commands = -1, .answers = -1, .log = -1})

/* Call deinit after a failure too. `path` is for a perf that writes a file. */
bool perf_child_init(struct perf_child *child, const struct perf_plan *plan, const char *path, struct error *error);

/* Kills it, if it is still there. */
void perf_child_deinit(struct perf_child *child);

/* Asks it to write what it has, and to end. */
void perf_child_interrupt(const struct perf_child *child);

/* Once its output has ended: whether it did its work to the end. */
bool perf_child_wait(struct perf_child *child);

/* A line for --control. It never blocks. */
void perf_child_command(const struct perf_child *child, const char *command);

/* How many commands it has acknowledged since the last call. */
size_t perf_child_take_answers(const struct perf_child *child);

/* From now on the kernel stops it whenever it has answered, until perf_child_continue or perf_child_interrupt. */
bool perf_child_stop_at_answers(const struct perf_child *child);
void perf_child_continue(const struct perf_child *child);

/* In nanoseconds; 0 if it is not known. */
uint64_t perf_child_cpu_time(const struct perf_child *child);

/* Drops its messages so far. */
void perf_child_clear_log(const struct perf_child *child);

/* Whether it is asleep, as it is when it waits for samples. */
bool perf_child_is_idle(const struct perf_child *child);

/* Replaces the buffer's contents with its messages, less those that it prints in the usual course. A message is a
 * line. */
void perf_child_messages(const struct perf_child *child, struct buffer *out);
