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
