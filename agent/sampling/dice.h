/* Random numbers that any thread may draw. A zeroed struct is ready. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "base/hash.h"

struct dice {
    _Atomic uint64_t throws;
};

static inline uint64_t dice_throw(struct dice *dice) {
    uint64_t count = atomic_fetch_add_explicit(&dice->throws, 1, memory_order_relaxed);
    return hash_combine(hash_combine(hash_combine(1, count), 2), 3);
}

/* True with this chance. */
static inline bool dice_win(struct dice *dice, double chance) {
    return chance >= 1 || (double)(dice_throw(dice) >> 11) < chance * 0x1p53;
}
