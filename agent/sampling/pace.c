/* The shares are a little under the promised 5% and 1%, which leaves room for the allowances. Those pay for the first
 * tick, which meets every thread and every method. */
#include "agent/sampling/pace.h"

enum { TIME_PER_CPU = 24, TIME_PER_STOP = 125 };

#define FIRST_TICK (2 * MILLISECOND) /* by when the thread that has started the sampler no longer waits for it */
#define CPU_ALLOWANCE (40 * MILLISECOND)
#define STOP_ALLOWANCE (8 * MILLISECOND)

void pace_init(struct pace *pace, const struct sampling_context *context, uint64_t interval) {
    uint64_t now = clock_now();
    *pace = (struct pace){.context = context,
                          .interval = interval,
                          .next_tick = now + FIRST_TICK,
                          .paused = pauses_clock(context->pauses),
                          .random = now,
                          .cpu = budget_begin(TIME_PER_CPU, CPU_ALLOWANCE, now),
                          .safepoints = budget_begin(TIME_PER_STOP, STOP_ALLOWANCE, now),
                          .cpu_time = clock_own_cpu()};
}

uint64_t pace_vary(struct pace *pace, uint64_t time) {
    pace->random++;
    return time / 2 + hash_bytes(0, &pace->random, sizeof pace->random) % (time + 1);
}

uint64_t pace_next_tick(struct pace *pace) {
    uint64_t paused = pauses_clock(pace->context->pauses);
    pace->next_tick += paused - pace->paused;
    pace->paused = paused;
    return pace->next_tick;
}

/* At a safepoint, the VM thread does the work. */
void pace_charge(struct pace *pace, uint64_t stopped) {
    uint64_t now = clock_now();
    uint64_t cpu_time = clock_own_cpu();
    budget_spend(&pace->cpu, cpu_time - pace->cpu_time + stopped, now);
    budget_spend(&pace->safepoints, stopped, now);
    pace->cpu_time = cpu_time;
}

void pace_plan_tick(struct pace *pace) {
    uint64_t for_cpu = budget_rest(&pace->cpu);
    uint64_t for_safepoints = budget_rest(&pace->safepoints);
    uint64_t rest = for_cpu > for_safepoints ? for_cpu : for_safepoints;
    uint64_t now = clock_now();
    pace->next_tick = now + rest + pace_vary(pace, pace->interval);
    pace->paused = pauses_clock(pace->context->pauses);
    if (rest < pace->interval / 2 || now < pace->next_notice)
        return;
    pace->next_notice = now + SECOND;
    sample_log_notice(pace->context->log, rest == for_cpu ? NOTICE_SLOWED_FOR_CPU : NOTICE_SLOWED_FOR_SAFEPOINTS,
                      rest + pace->interval);
}
