/* One perf, whose samples of one JVM go to a new recording for each round. */
#pragma once

#include "capture/monitor/workspace.h"
#include "capture/perf/sampler.h"

/* Its parts point to each other, so it must not be moved. The members are private. */
struct reel {
    struct workspace *workspace;
    struct perf_plan plan; /* its request is NULL if there is no perf */
    struct gate gate;
    struct held_files held;
    struct sampler sampler;
    bool is_on;
    struct reel_file {
        char *path;
        int fd;
    } present, earlier;
};

/* Without a request in the plan, a round's recording only describes the JVM. */
void reel_init(struct reel *reel, struct workspace *workspace, struct perf_plan plan);
void reel_deinit(struct reel *reel);

/* Ends the workspace's last round and adds the next, with no time between them. If the reel is off, it starts perf
 * first. After a failure it is off. */
bool reel_turn(struct reel *reel, perf_plan_notify *notify, struct error *error);

/* Takes in samples until the deadline, or until the descriptor is readable. False if perf has ended, or its samples
 * cannot be written; the reel is off then. */
bool reel_run(struct reel *reel, uint64_t deadline, int watched, struct error *error);

/* Completes the recording of the oldest round, which has ended a while ago, and lets go of the files that only those
 * before it needed. */
void reel_settle(struct reel *reel, const struct round *round);

/* Switches it off, and ends the last round. False if that lacks samples. */
bool reel_stop(struct reel *reel, struct error *error);

static inline struct mapped_files reel_files(struct reel *reel) {
    return (struct mapped_files){held_files_find, &reel->held};
}
