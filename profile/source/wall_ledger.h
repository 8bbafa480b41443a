/* Divides each thread's time among what it did. docs/waiting.md gives the method. */
#pragma once

#include "profile/source/sampled_kinds.h"

/* One thread, from when the agent began to follow it. The times are nanoseconds, of those that the recording covers. */
struct wall_account {
    uint32_t tid;
    struct period life;
    double length, running, queued; /* of its stretches */
    double paused;                  /* the JVM's pauses in them */
    double stopped;                 /* as much of those as it did not run or queue for, stretch by stretch */
    double idle;                    /* what is left of them, stretch by stretch */
    double seen_waiting;            /* what the sightings of its waits stand for */
    double sampled_by_perf;         /* the part of `running` that perf's samples stand for; for the caller to set */
};

struct wall_ledger {
    struct sampled_jvm *jvm;
    VECTOR(struct wall_account) accounts;
};

/* Reads the totals. */
void wall_ledger_init(struct wall_ledger *ledger, struct sampled_jvm *jvm);
void wall_ledger_deinit(struct wall_ledger *ledger);

enum wall_use { WALL_WAITING, WALL_RUNNING, WALL_QUEUED, WALL_STOPPED };

/* Time that a thread spent in one way, somewhere in the period. The recording may not cover all of it. */
struct wall_entry {
    uint32_t tid;
    struct period period;
    double time;
    enum wall_use use;
    struct sighting sighting; /* for WALL_WAITING */
};

typedef void wall_entry_visitor(void *argument, const struct wall_entry *entry);

/* The entries of a thread add up to its life, less `sampled_by_perf`. */
void wall_ledger_visit(const struct wall_ledger *ledger, wall_entry_visitor *visit, void *argument);

/* Counts the stretches and the unchanged waits, or only those of waits for locks. */
struct sampled_count wall_ledger_count(const struct sampled_jvm *jvm, bool only_locks);
