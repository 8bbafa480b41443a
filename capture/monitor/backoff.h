/* The pause before something that has failed is tried again. It doubles with each failure, and halves for each minute
 * that the thing has worked in between. All times are nanoseconds, and `now` is by clock_now. */
#pragma once

#include <stdbool.h>

#include "base/clock.h"

/* Set the first two fields, and zero the rest. */
struct backoff {
    uint64_t shortest, longest;
    uint64_t pause;    /* the last one; 0 before the first failure */
    uint64_t next_try; /* by clock_now */
};

static inline bool backoff_is_due(const struct backoff *backoff, uint64_t now) {
    return now >= backoff->next_try;
}

static inline void backoff_reset(struct backoff *backoff) {
    backoff->pause = 0;
    backoff->next_try = 0;
}

/* Begins a pause. `worked_for` is how long the last try had worked before it failed. */
static inline void backoff_fail(struct backoff *backoff, uint64_t now, uint64_t worked_for) {
    uint64_t minutes = worked_for / (60 * SECOND);
    uint64_t pause = minutes < 64 ? 2 * backoff->pause >> minutes : 0;
    if (pause < backoff->shortest)
        pause = backoff->shortest;
    backoff->pause = pause < backoff->longest ? pause : backoff->longest;
    backoff->next_try = now + backoff->pause;
}
