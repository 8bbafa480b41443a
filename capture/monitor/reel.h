/* Gives the CPU sampling of one JVM a new recording for each round. */
#pragma once

#include "capture/cpu_sampling.h"
#include "capture/monitor/backoff.h"
#include "capture/monitor/workspace.h"

/* The members are private. */
struct reel {
    struct workspace *workspace;
    struct cpu_sampling *cpu;
    struct perf_plan plan;
    uint64_t start_time;    /* of the sampling, by clock_now */
    struct backoff restart; /* while that is off */
    struct reel_file {
        char *path;
        int fd;
    } present, earlier;
};

/* Borrows the workspace and the sampling. */
void reel_init(struct reel *reel, struct workspace *workspace, struct cpu_sampling *cpu, struct perf_plan plan);
void reel_deinit(struct reel *reel);

/* Ends the workspace's last round and adds the next, with no time between them. If the sampling is off, or has fallen
 * back, it is started anew. After a failure it is off. */
bool reel_turn(struct reel *reel, struct error *error);

/* Whether the sampling is off, and should not wait for the next period. */
static inline bool reel_needs_restart(const struct reel *reel, uint64_t now) {
    return !reel->cpu->is_on && backoff_is_due(&reel->restart, now);
}

/* Takes in samples until the deadline, or until the descriptor is readable. False if the sampling has ended, or its
 * samples cannot be written; it is off then. */
bool reel_run(struct reel *reel, uint64_t deadline, int watched, struct error *error);

/* Completes the recording of the oldest round, which has ended a while ago, and lets go of the files that only those
 * before it needed. */
void reel_settle(struct reel *reel, const struct round *round);

/* Switches the sampling off, and ends the last round. False if that lacks samples. */
bool reel_stop(struct reel *reel, struct error *error);
