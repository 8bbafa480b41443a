/* Chooses how often the JVM reports an allocation, and how many of those become samples.
 *
 * HotSpot's sampler errs by up to an interval at some events, the "doubts". While those are frequent, the JVM reports
 * more often than is wanted and the surplus is dropped at random, which makes the errors that much smaller. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The members are private, but for `wanted`, which may be changed. */
struct allocation_pace {
    uint32_t wanted;
    uint32_t affordable;    /* the shortest interval that the budget allows */
    int64_t credit;         /* nanoseconds */
    uint64_t spent, earned; /* since that was last full, or used up */
    uint64_t last_time, cheap_since;
    int64_t doubt;
    bool is_fine;
};

/* What the callbacks have done since the last update. */
struct allocation_usage {
    uint64_t reports, samples, doubts;
    uint64_t sample_time; /* nanoseconds of CPU */
};

/* Times are by clock_now. */
void allocation_pace_init(struct allocation_pace *pace, uint32_t wanted, uint64_t now);
void allocation_pace_update(struct allocation_pace *pace, const struct allocation_usage *usage, uint64_t now);

/* Mean bytes between reports, and between samples. The first is never the greater, nor above the JVM's default. */
uint32_t allocation_pace_of_reports(const struct allocation_pace *pace);
uint32_t allocation_pace_of_samples(const struct allocation_pace *pace);
