/* A counter's samples all go to one buffer, so they are stored in the order of time. */
#include "profile/source/perf_counts.h"

void perf_counts_deinit(struct perf_counts *counts) {
    map_deinit(&counts->last_values);
    free(counts->shares.items);
}

static void add_share(struct perf_counts *counts, const struct perf_file *file, const struct perf_event *event,
                      uint64_t weight) {
    vector_push(&counts->shares, (struct perf_share){(size_t)(event - file->events.items), weight});
}

static void add_growth(struct perf_counts *counts, const struct perf_file *file, const struct perf_sample *sample,
                       const struct perf_count *count) {
    /* Threads that inherit a counter share its id, and each has a value of its own. */
    uint64_t thread = sample->event->attr.inherit ? sample->tid : 0;
    union map_value *last = must_insert(&counts->last_values, count->id << 32 ^ thread);
    /* A smaller value is that of a new thread with the same id. */
    uint64_t growth = count->value >= last->number ? count->value - last->number : count->value;
    last->number = count->value;
    if (growth && count->event)
        add_share(counts, file, count->event, growth);
}

void perf_counts_take(struct perf_counts *counts, const struct perf_file *file, const struct perf_sample *sample) {
    counts->shares.count = 0;
    uint64_t index = 0;
    for (struct perf_count count; perf_sample_count(file, sample, index, &count); index++)
        add_growth(counts, file, sample, &count);
    if (!index)
        add_share(counts, file, sample->event, sample->period);
}
