/* A speed is found from samples for which both the cycles and the time are known. With "perf record -F", the kernel
 * adapts the cycles between samples until they take the sampling interval. Where that interval was not stored, a thread
 * that ran without a break shows it: its cycles keep step with the time between its samples. Failing that, the interval
 * is taken to be a likely one, if that gives a speed which processors have.
 *
 * Samples are not simply counted as one interval each, because a new thread's counter starts with a period of one
 * cycle, and takes many samples to adapt. */
#include "report/cpu_time.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/clock.h"

#define HOST_LABEL "host.name="
#define MONITOR_LABEL "process.creation.time=" /* only monitor's packs have it */
#define STEADY_WITHIN 0.02
#define SLOWEST_GIGAHERTZ 0.8
#define FASTEST_GIGAHERTZ 6.0

enum { STEADY_SAMPLES = 8, BUCKET_COUNT = 16 };
enum { USUAL_MONITOR_RATE = 49 }; /* of release 0.2.0, whose packs have none */

struct cycle_sum {
    double cycles, nanoseconds, samples;
};

/* By speed: each bucket has twice that of the one before, and 1 GHz is in the ninth. */
struct speed_buckets {
    struct cycle_sum of[BUCKET_COUNT];
};

struct cycle_speed {
    const char *host;
    bool is_from_monitor;
    uint64_t sample_count;
    struct speed_buckets timed;   /* the samples whose time is known */
    struct speed_buckets untimed; /* those with no interval, as if it were a millisecond */
    double nanoseconds_per_cycle; /* 0 if it is not known */
};

/* A thread's latest samples that all show the same speed. */
struct steady_run {
    uint64_t last_time;
    struct cycle_sum sum;
};

struct speed_search {
    struct cpu_time *time;
    struct pool threads;
    VECTOR(struct steady_run) runs; /* by thread */
};

static void speed_search_deinit(struct speed_search *search) {
    pool_deinit(&search->threads);
    free(search->runs.items);
}

void cpu_time_deinit(struct cpu_time *time) {
    pool_deinit(&time->keys);
    free(time->speeds.items);
    map_deinit(&time->speeds_by_process);
}

static bool counts_cycles(const struct sample_event *event) {
    return event->is_cpu && strcmp(event->unit, "nanoseconds") != 0;
}

static uint32_t event_index(const struct cpu_time *time, const struct sample *sample) {
    return (uint32_t)(sample->event - profile_outline(time->profile)->events);
}

static uint64_t process_key(const struct cpu_time *time, const struct sample *sample) {
    return (uint64_t)event_index(time, sample) << 32 | sample->process.number;
}

/* What follows `start` in one of the process's labels, or "". */
static const char *label_of(const struct profile *profile, uint32_t process, const char *start) {
    const char *label;
    for (size_t i = 0; (label = profile_process_label(profile, process, i)); i++)
        if (!strncmp(label, start, strlen(start)))
            return label + strlen(start);
    return "";
}

/* Each kind of core has an event of its own, and so a speed of its own. */
static struct cycle_speed *speed_of(struct cpu_time *time, const struct sample *sample) {
    union map_value *known = must_insert(&time->speeds_by_process, process_key(time, sample));
    if (!known->number) {
        const char *host = label_of(time->profile, sample->process.number, HOST_LABEL);
        AUTO_FREE char *key = must_format("%u %s", event_index(time, sample), host);
        uint32_t index = pool_add_text(&time->keys, key);
        struct cycle_speed *speed = vector_at(&time->speeds, index);
        speed->host = host;
        speed->is_from_monitor |= *label_of(time->profile, sample->process.number, MONITOR_LABEL) != 0;
        known->number = index + 1;
    }
    return &time->speeds.items[known->number - 1];
}

static void add_sum(struct cycle_sum *total, struct cycle_sum part) {
    total->cycles += part.cycles;
    total->nanoseconds += part.nanoseconds;
    total->samples += part.samples;
}

static void add_to_bucket(struct speed_buckets *buckets, struct cycle_sum sum) {
    size_t bucket = 0;
    while (bucket + 1 < BUCKET_COUNT && 256 * sum.cycles >= sum.nanoseconds * (2 << bucket))
        bucket++;
    add_sum(&buckets->of[bucket], sum);
}

static bool has_same_speed(struct cycle_sum a, struct cycle_sum b) {
    double ratio = a.cycles * b.nanoseconds / (b.cycles * a.nanoseconds);
    return ratio > 1 - STEADY_WITHIN && ratio < 1 + STEADY_WITHIN;
}

static void follow_thread(struct speed_search *search, struct cycle_speed *speed, const struct sample *sample) {
    uint64_t key[] = {process_key(search->time, sample), sample->thread.id};
    struct steady_run *run = vector_at(&search->runs, pool_add(&search->threads, key, sizeof key));
    bool has_gap = run->last_time && sample->time > run->last_time && sample->weight;
    struct cycle_sum step = {(double)sample->weight, (double)(sample->time - run->last_time), 1};
    run->last_time = sample->time;
    if (!has_gap || (run->sum.samples > 0 && !has_same_speed(run->sum, step)))
        run->sum = (struct cycle_sum){0};
    if (has_gap)
        add_sum(&run->sum, step);
    if (run->sum.samples >= STEADY_SAMPLES)
        add_to_bucket(&speed->timed, step);
}

/* It wants none, so no stack is built. */
static bool observe(void *argument, const struct sample *sample) {
    struct speed_search *search = argument;
    if (!counts_cycles(sample->event))
        return false;
    struct cycle_speed *speed = speed_of(search->time, sample);
    speed->sample_count++;
    if (sample->interval) {
        add_to_bucket(&speed->timed, (struct cycle_sum){(double)sample->weight, sample->interval, 1});
    } else {
        add_to_bucket(&speed->untimed, (struct cycle_sum){(double)sample->weight, MILLISECOND, 1});
        follow_thread(search, speed, sample);
    }
    return false;
}

/* The bucket with the most cycles and its neighbours, which leaves out counters that had not yet adapted. */
static struct cycle_sum typical_sum(const struct speed_buckets *buckets) {
    size_t largest = 0;
    for (size_t i = 1; i < BUCKET_COUNT; i++)
        if (buckets->of[i].cycles > buckets->of[largest].cycles)
            largest = i;
    struct cycle_sum sum = {0};
    for (size_t i = largest ? largest - 1 : 0; i <= largest + 1 && i < BUCKET_COUNT; i++)
        add_sum(&sum, buckets->of[i]);
    return sum;
}

static uint64_t round_to_count(double value) {
    return value < (double)INT64_MAX ? (uint64_t)(value + 0.5) : INT64_MAX;
}

static void measure_speed(struct cpu_time *time, struct cycle_speed *speed) {
    struct cycle_sum sum = typical_sum(&speed->timed);
    if (sum.cycles <= 0)
        return;
    speed->nanoseconds_per_cycle = sum.nanoseconds / sum.cycles;
    sample_intervals_add(&time->intervals, round_to_count(sum.nanoseconds / sum.samples));
}

static bool assume_interval(struct cpu_time *time, struct cycle_speed *speed, uint64_t interval) {
    struct cycle_sum sum = typical_sum(&speed->untimed);
    double nanoseconds = sum.samples * (double)interval;
    if (!interval || sum.cycles <= SLOWEST_GIGAHERTZ * nanoseconds || sum.cycles >= FASTEST_GIGAHERTZ * nanoseconds)
        return false;
    speed->nanoseconds_per_cycle = nanoseconds / sum.cycles;
    sample_intervals_add(&time->intervals, interval);
    if (!time->assumed_interval)
        time->assumed_interval = interval;
    time->assumed += speed->sample_count;
    return true;
}

/* `usual_interval` is the one of all other inputs, or 0. */
static void assume_speed(struct cpu_time *time, struct cycle_speed *speed, uint64_t usual_interval) {
    if (assume_interval(time, speed, usual_interval))
        return;
    if (speed->is_from_monitor && assume_interval(time, speed, SECOND / USUAL_MONITOR_RATE))
        return;
    if (!time->unconverted)
        time->unconverted_host = speed->host;
    time->unconverted += speed->sample_count;
}

static bool has_cycles(const struct profile_outline *outline) {
    for (size_t i = 0; i < outline->event_count; i++)
        if (counts_cycles(&outline->events[i]) && outline->events[i].sample_count)
            return true;
    return false;
}

void cpu_time_init(struct cpu_time *time, struct profile *profile) {
    const struct profile_outline *outline = profile_outline(profile);
    *time = (struct cpu_time){.profile = profile, .intervals = outline->cpu_intervals};
    if (!has_cycles(outline))
        return;
    AUTO(speed_search) struct speed_search search = {.time = time};
    profile_visit(profile, &(struct sample_visitor){.wants = observe, .argument = &search, .event = &outline->all_cpu});
    vector_for_each (speed, &time->speeds) {
        measure_speed(time, speed);
    }
    uint64_t usual_interval = sample_intervals_differ(time->intervals) ? 0 : time->intervals.longest;
    vector_for_each (speed, &time->speeds) {
        if (speed->nanoseconds_per_cycle <= 0)
            assume_speed(time, speed, usual_interval);
    }
}

void cpu_time_warn(const struct cpu_time *time, struct profile *profile) {
    if (time->assumed)
        profile_warn(profile,
                     "%" PRIu64
                     " samples of cycles have no stored sampling rate, so their CPU time assumes a likely one, "
                     "such as %.0f Hz; --event cycles shows them as they are",
                     time->assumed, SECOND / (double)time->assumed_interval);
    if (time->unconverted)
        profile_warn(profile,
                     "%" PRIu64
                     " samples of cycles%s%s count as samples, but for no CPU time, because their sampling rate "
                     "is not known; use --weight samples, or --event cycles",
                     time->unconverted, *time->unconverted_host ? " from " : "", time->unconverted_host);
}

uint64_t cpu_time_of(const struct cpu_time *time, const struct sample *sample) {
    if (!counts_cycles(sample->event))
        return sample->weight;
    uint64_t known = map_get(&time->speeds_by_process, process_key(time, sample)).number;
    return known ? round_to_count(time->speeds.items[known - 1].nanoseconds_per_cycle * (double)sample->weight) : 0;
}
