/* Counts as people read them. */
#pragma once

#include "base/buffer.h"
#include "profile/sample.h"

/* What a count of this event is in: its own unit if weights are counted, and else "samples". */
static inline const char *amount_unit(const struct sample_event *event, bool counts_weight) {
    return counts_weight ? event->unit : "samples";
}

enum { AMOUNT_WIDTH = 9 }; /* which all but the largest fit */

/* Nanoseconds as "1.25 s", bytes as "12.0 MB" with 1,024 to the KB, and all else as a number. */
void amount_append(struct buffer *out, const char *unit, uint64_t count);

/* 0 if the whole is. */
static inline double amount_percent(uint64_t part, uint64_t whole) {
    return whole ? 100.0 * (double)part / (double)whole : 0;
}
