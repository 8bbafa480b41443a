/* Chooses the back end that takes the CPU samples, and runs it. Both "record" and "monitor" use it. */
#pragma once

#include "capture/event_list.h"
#include "capture/perf/roster.h"
#include "capture/perf/sampler.h"
#include "profile/profile.h"

/* A new, empty file for a recording. It is borrowed. */
struct cpu_output {
    int fd;
    const char *path;
    const char *name; /* for messages */
};

/* Its parts point to each other, so it must not be moved. */
struct cpu_sampling {
    const struct event_list *events;
    const struct perf_request *request;
    perf_plan_notify *notify;
    bool tolerates_failure; /* may be set: the user's flags are known to be good, so no failure is blamed on them */

    const struct cpu_backend *preferred; /* the first that this machine allows */
    const struct cpu_backend *backend;   /* the one that runs, ran last, or is to be tried first */
    struct error why_no_perf;            /* if that is not perf */
    bool is_on;

    struct gate gate;
    struct held_files held;
    struct sampler sampler;
    struct roster roster;
};

/* Borrows the events and the request. */
void cpu_sampling_init(struct cpu_sampling *sampling, const struct event_list *events,
                       const struct perf_request *request, perf_plan_notify *notify);
void cpu_sampling_deinit(struct cpu_sampling *sampling);

/* Before the agent's options are chosen. Fails if no back end can record this process, of which 0 is ourselves. */
bool cpu_sampling_choose(struct cpu_sampling *sampling, pid_t pid, struct error *error);

bool cpu_sampling_uses_perf(const struct cpu_sampling *sampling);

/* Whether the preferred back end failed at the last start, and another took its place. */
static inline bool cpu_sampling_has_fallen_back(const struct cpu_sampling *sampling) {
    return sampling->backend != sampling->preferred;
}

/* Returns once the plan's target is being recorded. It may be called again after a failure, and after a stop. Of the
 * plan, set `target` to `is_endless`. `interrupts` is a descriptor that is readable if we are to give up, or -1. */
bool cpu_sampling_start(struct cpu_sampling *sampling, struct perf_plan plan, struct cpu_output output, int interrupts,
                        struct error *error);

/* Takes in samples until the deadline, until the back end ends, or until one of the descriptors, each of which may be
 * -1, is readable. Returns that, or -1. While it is off, it only waits. */
int cpu_sampling_poll(struct cpu_sampling *sampling, uint64_t deadline, const int watched[SAMPLER_WATCHED]);

/* Writes what has come so far to the file. */
void cpu_sampling_flush(struct cpu_sampling *sampling);

/* Whether the back end has ended by itself, or cannot write. cpu_sampling_stop tells why. */
bool cpu_sampling_has_ended(const struct cpu_sampling *sampling);

/* Goes on in another file, and sets `time` to when, on perf's clock. Samples from before then go to the present file
 * until cpu_sampling_close_earlier, or the next rotation. Stop it after a failure. */
bool cpu_sampling_rotate(struct cpu_sampling *sampling, struct cpu_output output, uint64_t *time, struct error *error);
void cpu_sampling_close_earlier(struct cpu_sampling *sampling);

/* Does nothing if it is off. False if the recording lacks something, which is then still usable. */
bool cpu_sampling_stop(struct cpu_sampling *sampling, int interrupts, struct error *error);

/* The files that the recorded processes have mapped, as they were then. */
static inline struct mapped_files cpu_sampling_files(struct cpu_sampling *sampling) {
    return (struct mapped_files){held_files_find, &sampling->held};
}
