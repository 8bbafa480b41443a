/* A job that a child process does, so that neither its memory, a crash nor a hang is ours. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

enum { ERRAND_CRASHED = -1 };

struct errand_result {
    int outcome; /* the job's own, or ERRAND_CRASHED */
    uint64_t number;
    struct error error;
};

/* A zeroed struct is idle. */
struct errand {
    pid_t pid;
    struct errand_result *result; /* shared with the child */
};

/* The job gets a zeroed result. `last_signal` is sent to the child if we end first. */
bool errand_start(struct errand *errand, void (*job)(void *argument, struct errand_result *result), void *argument,
                  int last_signal, struct error *error);

/* True, with the result, if it has ended; it is idle then. With `waits`, it waits for that. */
bool errand_collect(struct errand *errand, bool waits, struct errand_result *result);

/* Does nothing if it is idle. */
void errand_signal(const struct errand *errand, int number);

/* Kills it, if it is still there. */
void errand_deinit(struct errand *errand);
