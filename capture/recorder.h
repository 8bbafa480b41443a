/* What the two ways of recording share: perf, the files that it fills, and the signals that end it all. */
#pragma once

#include <signal.h>
#include <sys/signalfd.h>

#include "capture/cpu_sampling.h"
#include "capture/cpu_times.h"
#include "capture/perf/destination.h"

struct recorder_options {
    const char *output;
    const struct event_list *events;
    struct perf_request perf;
    const char *agent_options; /* the user's */
    bool names_dir;            /* they hold dir= */
    bool is_gated;             /* they hold start= or stop= */
    bool starts_closed;        /* they hold start= */
    perf_plan_notify *notify;
    perf_progress *progress;
};

/* Its parts point to each other, so it must not be moved. */
struct recorder {
    const struct recorder_options *options;
    struct destination destination;
    struct cpu_sampling cpu;
    struct cpu_times times; /* only if perf does not look into the kernel */
    struct period sampled;  /* on perf's clock; `until` is 0 while it lasts */
    sigset_t original_mask;
    int interrupts, children; /* readable when a signal has come that ends a recording, and when SIGCHLD has */
    bool has_recorded;        /* there is a new recording, whatever else has failed */
};

/* Borrows the options. From here to recorder_finish, the signals that end a recording are blocked. Call deinit after
 * a failure too. */
bool recorder_init(struct recorder *recorder, const struct recorder_options *options, struct error *error);
void recorder_deinit(struct recorder *recorder);

/* Appends the options that the agent needs for this recording, then the user's. */
void recorder_append_agent_options(const struct recorder *recorder, bool copies_stacks, struct buffer *out);

/* Returns once the process, and those that it starts, are being sampled, and the recording has its name. */
bool recorder_start(struct recorder *recorder, pid_t pid, bool copies_stacks, unsigned default_rate,
                    struct error *error);

/* For a command, before it runs: its JVMs will make their agents' folders in this one. */
void recorder_expect_jvms(struct recorder *recorder, const char *folder);

/* Records for a tenth of a second at most, and not past the deadline. It returns sooner with a signal, or when a
 * child has ended. The number is 0 if no signal has come. */
struct signalfd_siginfo recorder_run(struct recorder *recorder, uint64_t deadline);

static inline bool recorder_is_interrupt(const struct signalfd_siginfo *received) {
    uint32_t number = received->ssi_signo;
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

/* Stops perf, and passes on its warnings. */
bool recorder_stop(struct recorder *recorder, struct error *error);

/* Once the agent's files are in their place. A signal may end us meanwhile, which leaves the recording unfinished. */
bool recorder_finish(struct recorder *recorder, struct error *error);
