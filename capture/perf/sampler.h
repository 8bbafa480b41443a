/* Gets perf to sample, takes in what it sends, and stops it. Every wait has a limit. */
#pragma once

#include "capture/perf/reins.h"
#include "capture/perf/spool.h"

enum { SAMPLER_WATCHED = 3 };

/* Set the first three fields, and `child` to PERF_CHILD_NONE. */
struct sampler {
    struct perf_plan plan;
    const struct gate *gate;
    struct held_files *held;

    struct perf_child child;
    struct spool spool;
    struct reins reins;
    size_t commands, answers; /* how many perf has been sent, and has obeyed */
    bool ignores_ping;
    bool has_ended;
    bool takes_names; /* perf can switch an event by its name, and answers "ping" */
    bool has_failed;  /* the spool could not be written, so perf was stopped */
    struct error failure;
};

/* Returns once perf is sampling. The recording goes to the descriptor, or if perf writes it, to the path, for which
 * the descriptor is open. `name` is for messages. `interrupts` is a descriptor that is readable if we are to give up.
 */
bool sampler_start(struct sampler *sampler, int fd, const char *path, const char *name, int interrupts,
                   struct error *error);
void sampler_deinit(struct sampler *sampler);

/* Takes in perf's output until the deadline, or until one of the descriptors, each of which may be -1, is
 * readable. Returns that, or -1. It also returns when perf ends. */
int sampler_run(struct sampler *sampler, uint64_t deadline, const int watched[SAMPLER_WATCHED]);

/* Puts what has come so far on the disk, and has perf empty its buffers. */
void sampler_flush(struct sampler *sampler);

/* Switches perf's events as the gate stands, if it can do that. */
void sampler_follow_gate(struct sampler *sampler);

/* Has perf end, and takes in the rest. False if the recording lacks something, which is then still usable. */
bool sampler_stop(struct sampler *sampler, int interrupts, struct error *error);
