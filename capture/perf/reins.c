/* perf 5.10 to 6.12 goes on polling the descriptors of a thread that was there at its start and has ended. They are
 * always ready, so it never sleeps again. It is then kept stopped, while the kernel goes on filling its buffers. */
#include "capture/perf/reins.h"

#include "base/clock.h"

#define LOOK_INTERVAL (500 * MILLISECOND)
#define SHORTEST_PAUSE (2 * MILLISECOND)
#define LONGEST_PAUSE SECOND

enum {
    NANOSECONDS_PER_BYTE = 5, /* many times what it takes perf to pass one on */
    IDLE_SHARE = 20,          /* with no data, a sound perf runs for much less than this part of the time */
    SAMPLE_SIZE = 1024,       /* with a long call chain, and without a copy of the stack */
    UNKNOWN_RATE = 10000,     /* taken for an event that has a period */
};

static bool is_restless(struct reins *reins, const struct perf_child *child) {
    uint64_t now = clock_now();
    if (now - reins->last_look < LOOK_INTERVAL)
        return false;
    uint64_t cpu_time = perf_child_cpu_time(child);
    uint64_t explained = (now - reins->last_look) / IDLE_SHARE + reins->bytes * NANOSECONDS_PER_BYTE;
    bool has_spun = reins->last_look && cpu_time > reins->cpu_time + explained;
    *reins = (struct reins){.last_look = now, .cpu_time = cpu_time};
    return has_spun;
}

/* The time in which a busy processor fills half of its buffer. */
static uint64_t find_safe_pause(const struct perf_plan *plan, const struct perf_file *header) {
    uint64_t bytes_per_second = 1;
    vector_for_each (event, &header->events) {
        uint64_t rate = event->attr.freq ? event->attr.sample_freq : UNKNOWN_RATE;
        if (!perf_event_is_dummy(event))
            bytes_per_second += rate * (SAMPLE_SIZE + event->attr.sample_stack_user);
    }
    uint64_t pause = perf_plan_buffer_size(plan) / 2 * SECOND / bytes_per_second;
    return pause < LONGEST_PAUSE ? pause : LONGEST_PAUSE;
}

void reins_consider(struct reins *reins, const struct perf_child *child, const struct perf_plan *plan,
                    const struct perf_file *header) {
    if (reins_are_on(reins) || plan->writes_file || !is_restless(reins, child))
        return;
    uint64_t pause = find_safe_pause(plan, header);
    if (pause >= SHORTEST_PAUSE && perf_child_stop_at_answers(child))
        reins->pause = pause;
}

void reins_release(struct reins *reins, const struct perf_child *child) {
    perf_child_continue(child);
    reins->next_release = clock_now() + reins->pause;
}
