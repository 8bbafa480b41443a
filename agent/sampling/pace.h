/* When `wall` takes its samples: at random intervals, which grow if they would cost too much. Times are nanoseconds, by
 * clock_now. For the sampler's thread. */
#pragma once

#include "agent/sampling/budget.h"
#include "agent/sampling/context.h"

/* The members are private, but for `interval`. */
struct pace {
    const struct sampling_context *context;
    uint64_t interval;
    uint64_t next_tick, paused; /* the pauses' clock, when that was set */
    uint64_t random;
    struct budget cpu, safepoints;
    uint64_t cpu_time; /* of the thread, when it was last charged */
    uint64_t next_notice;
};

void pace_init(struct pace *pace, const struct sampling_context *context, uint64_t interval);

/* Time in the JVM's pauses does not count, or ticks would heap up at their ends, when no thread is as usual. */
uint64_t pace_next_tick(struct pace *pace);

/* Charges the thread's CPU time since the last call, and this much for which it has stopped the program. */
void pace_charge(struct pace *pace, uint64_t stopped);

/* After a tick has been charged. */
void pace_plan_tick(struct pace *pace);

/* Whether there is room for looks between the ticks. */
static inline bool pace_has_spare(const struct pace *pace) {
    return budget_has_spare(&pace->cpu) && budget_has_spare(&pace->safepoints);
}

/* From half of the time to one and a half, so as not to keep step with the program. */
uint64_t pace_vary(struct pace *pace, uint64_t time);
