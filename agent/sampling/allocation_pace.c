/* The callbacks earn a share of the time that passes, and may save up for a burst. */
#include "agent/sampling/allocation_pace.h"

#include "agent/sampling/allocation_event.h"
#include "format/sampling.h"

#define MOST_CREDIT ((int64_t)(100 * MILLISECOND))

enum {
    BUDGET_PERCENT = 4,
    REPORT_COST = 1000,       /* nanoseconds, nearly all in the JVM, where the agent cannot measure them */
    FINE_INTERVAL = 32 << 10, /* well below the objects that a busy thread's TLAB has no room for */
    SAMPLES_PER_DOUBT = 25,   /* with fewer, doubts are frequent */
    DOUBT_TO_REFINE = 64 * SAMPLES_PER_DOUBT, /* more than a JVM has while it starts */
    MOST_DOUBT = 2 * DOUBT_TO_REFINE,
};

void allocation_pace_init(struct allocation_pace *pace, uint32_t wanted, uint64_t now) {
    *pace = (struct allocation_pace){.wanted = wanted, .credit = MOST_CREDIT, .last_time = now, .cheap_since = now};
}

static uint32_t shortest_interval(const struct allocation_pace *pace) {
    uint32_t interval = pace->is_fine && pace->wanted > FINE_INTERVAL ? FINE_INTERVAL : pace->wanted;
    return interval > pace->affordable ? interval : pace->affordable;
}

/* A thread draws the distance to its next report only at a report. With a longer interval than the JVM's own, it would
 * go unseen for that distance, after the agent has left too, and by any other profiler. */
uint32_t allocation_pace_of_reports(const struct allocation_pace *pace) {
    uint32_t interval = shortest_interval(pace);
    return interval < ALLOCATION_EVENT_DEFAULT_INTERVAL ? interval : ALLOCATION_EVENT_DEFAULT_INTERVAL;
}

uint32_t allocation_pace_of_samples(const struct allocation_pace *pace) {
    return pace->wanted > pace->affordable ? pace->wanted : pace->affordable;
}

/* By the rate at which the credit was used up. That of the last step alone may be chance, if the step was short. */
static void slow_down(struct allocation_pace *pace) {
    uint64_t interval = 2 * (uint64_t)shortest_interval(pace);
    for (uint64_t spent = pace->spent / 2; spent > pace->earned; spent /= 2)
        interval *= interval <= SAMPLING_LARGEST_ALLOC ? 2 : 1;
    if (interval > SAMPLING_LARGEST_ALLOC)
        interval = SAMPLING_LARGEST_ALLOC;
    pace->affordable = (uint32_t)interval;
    pace->credit = MOST_CREDIT / 8; /* so that chance alone does not slow it again */
}

/* Those that would also come at the JVM's own interval are left out, since to take fewer samples does not spare them.
 */
static uint64_t count_extra_reports(const struct allocation_pace *pace, uint64_t reports) {
    return reports - reports * allocation_pace_of_reports(pace) / ALLOCATION_EVENT_DEFAULT_INTERVAL;
}

static void keep_to_budget(struct allocation_pace *pace, const struct allocation_usage *usage, uint64_t now) {
    uint64_t earned = (now - pace->last_time) * BUDGET_PERCENT / 100;
    uint64_t spent = count_extra_reports(pace, usage->reports) * REPORT_COST + usage->sample_time;
    pace->last_time = now;
    pace->credit += (int64_t)earned - (int64_t)spent;
    pace->spent += spent;
    pace->earned += earned;
    bool is_at_limit = pace->credit < 0 || pace->credit >= MOST_CREDIT;
    if (pace->credit > MOST_CREDIT)
        pace->credit = MOST_CREDIT;
    if (pace->credit < 0)
        slow_down(pace);
    if (is_at_limit) {
        pace->spent = 0;
        pace->earned = 0;
    }
    if (3 * spent > earned)
        pace->cheap_since = now;
    if (now - pace->cheap_since >= SECOND) {
        pace->affordable /= 2;
        pace->cheap_since = now;
    }
}

static void weigh_doubts(struct allocation_pace *pace, const struct allocation_usage *usage) {
    pace->doubt += (int64_t)usage->doubts * SAMPLES_PER_DOUBT - (int64_t)usage->samples;
    if (pace->doubt > MOST_DOUBT)
        pace->doubt = MOST_DOUBT;
    if (pace->doubt < 0)
        pace->doubt = 0;
    pace->is_fine = pace->doubt >= (pace->is_fine ? 1 : DOUBT_TO_REFINE);
}

void allocation_pace_update(struct allocation_pace *pace, const struct allocation_usage *usage, uint64_t now) {
    keep_to_budget(pace, usage, now);
    weigh_doubts(pace, usage);
}
