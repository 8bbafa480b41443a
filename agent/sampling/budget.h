/* Keeps a cost to a share of the time that passes. Times are nanoseconds, by clock_now. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct budget {
    int64_t time_per_cost; /* 25 for a share of 4% */
    int64_t allowance;     /* the most that can be saved up, and what it starts with */
    int64_t balance;
    uint64_t updated;
};

static inline struct budget budget_begin(int64_t time_per_cost, uint64_t allowance, uint64_t now) {
    return (struct budget){time_per_cost, (int64_t)allowance, (int64_t)allowance, now};
}

static inline void budget_spend(struct budget *budget, uint64_t cost, uint64_t now) {
    budget->balance += (int64_t)(now - budget->updated) / budget->time_per_cost;
    if (budget->balance > budget->allowance)
        budget->balance = budget->allowance;
    budget->balance -= (int64_t)cost;
    budget->updated = now;
}

/* How long nothing more may be spent. */
static inline uint64_t budget_rest(const struct budget *budget) {
    return budget->balance < 0 ? (uint64_t)(-budget->balance * budget->time_per_cost) : 0;
}

/* Whether there is some left for what is not needed. */
static inline bool budget_has_spare(const struct budget *budget) {
    return budget->balance > budget->allowance / 2;
}
