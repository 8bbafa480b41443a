/* A stretch of time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct period {
    uint64_t from, until; /* `until` is exclusive */
};

#define PERIOD_ALWAYS ((struct period){0, UINT64_MAX})

/* Narrows the period, which holds `time`, so that `moment` is not inside it. */
static inline void period_cut(struct period *period, uint64_t time, uint64_t moment) {
    if (moment <= time && moment > period->from)
        period->from = moment;
    if (moment > time && moment < period->until)
        period->until = moment;
}

static inline bool period_holds(struct period period, uint64_t time) {
    return time >= period.from && (time < period.until || period.until == UINT64_MAX);
}

/* 0 if it ends before it begins. */
static inline uint64_t period_length(struct period period) {
    return period.until > period.from ? period.until - period.from : 0;
}

/* What the two have in common, which may end before it begins. */
static inline struct period period_common(struct period a, struct period b) {
    return (struct period){a.from > b.from ? a.from : b.from, a.until < b.until ? a.until : b.until};
}
