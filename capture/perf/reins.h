/* Keeps a perf that has stopped sleeping from taking a whole processor. */
#pragma once

#include "capture/perf/perf_child.h"
#include "format/perf_file.h"

/* A zeroed struct holds nothing yet. */
struct reins {
    uint64_t bytes;               /* that perf has sent since `last_look`; the caller adds to it */
    uint64_t last_look, cpu_time; /* by clock_now; and perf's at that time */
    uint64_t pause;               /* for which it may be held; 0 until it is */
    uint64_t next_release;        /* by clock_now */
};

static inline bool reins_are_on(const struct reins *reins) {
    return reins->pause;
}

/* Now and then: puts them on if perf needs them, and its buffers allow it. From then on it stops at each answer. */
void reins_consider(struct reins *reins, const struct perf_child *child, const struct perf_plan *plan,
                    const struct perf_file *header);

/* Lets perf empty its buffers and run to its next answer, for which it must have a command. */
void reins_release(struct reins *reins, const struct perf_child *child);
