/* A merge sort. The file holds sorted runs of `most_held` events each, but for the last. */
#include "report/jfr_sorter.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/output.h"

enum { EVENTS_READ_AT_ONCE = 512 };

struct run {
    uint64_t next, end; /* the events that are still in the file */
    size_t taken, count;
    struct jfr_event events[EVENTS_READ_AT_ONCE];
};

void jfr_sorter_deinit(struct jfr_sorter *sorter) {
    free(sorter->held.items);
    if (sorter->spill)
        fclose(sorter->spill);
}

static int compare_events(const void *left, const void *right) {
    const struct jfr_event *a = left, *b = right;
    return COMPARE(a->ticks, b->ticks);
}

static bool fail_to_spill(struct error *error) {
    return error_system(error, "cannot sort the events in a temporary file; TMPDIR says where that is");
}

static bool open_spill(struct jfr_sorter *sorter, struct error *error) {
    int fd = output_open_scratch(error);
    if (fd < 0)
        return false;
    sorter->spill = must(fdopen(fd, "w"));
    return true;
}

static bool spill_run(struct jfr_sorter *sorter, struct error *error) {
    if (!sorter->spill && !open_spill(sorter, error))
        return false;
    vector_sort(&sorter->held, compare_events);
    size_t count = fwrite(sorter->held.items, sizeof(struct jfr_event), sorter->held.count, sorter->spill);
    if (count < sorter->held.count || fflush(sorter->spill))
        return fail_to_spill(error);
    sorter->spilled += count;
    sorter->held.count = 0;
    return true;
}

void jfr_sorter_add(struct jfr_sorter *sorter, const struct jfr_event *event) {
    if (!sorter->has_failed && sorter->held.count == sorter->most_held)
        sorter->has_failed = !spill_run(sorter, &sorter->error);
    if (!sorter->has_failed)
        vector_push(&sorter->held, *event);
}

/* Leaves `count` 0 at the run's end. */
static bool refill(const struct jfr_sorter *sorter, struct run *run, struct error *error) {
    run->taken = 0;
    run->count = run->end - run->next < EVENTS_READ_AT_ONCE ? run->end - run->next : EVENTS_READ_AT_ONCE;
    size_t size = run->count * sizeof(struct jfr_event);
    if (pread(fileno(sorter->spill), run->events, size, (off_t)(run->next * sizeof(struct jfr_event))) != (ssize_t)size)
        return fail_to_spill(error);
    run->next += run->count;
    return true;
}

static bool is_earlier(const struct run *a, const struct run *b) {
    return a->events[a->taken].ticks < b->events[b->taken].ticks;
}

/* Moves a run down a binary heap to its place. */
static void sink(struct run **heap, size_t count, size_t at) {
    for (size_t child = 2 * at + 1; child < count; child = 2 * at + 1) {
        if (child + 1 < count && is_earlier(heap[child + 1], heap[child]))
            child++;
        if (!is_earlier(heap[child], heap[at]))
            return;
        struct run *later = heap[at];
        heap[at] = heap[child];
        heap[child] = later;
        at = child;
    }
}

static bool merge_runs(const struct jfr_sorter *sorter, jfr_sorter_taker *take, void *argument, struct error *error) {
    size_t count = (sorter->spilled + sorter->most_held - 1) / sorter->most_held;
    AUTO_FREE struct run *runs = must(calloc(count, sizeof *runs));
    AUTO_FREE struct run **heap = must(calloc(count, sizeof(struct run *)));
    for (size_t i = count; i--;) {
        runs[i].next = i * sorter->most_held;
        runs[i].end = i + 1 < count ? (i + 1) * sorter->most_held : sorter->spilled;
        if (!refill(sorter, &runs[i], error))
            return false;
        heap[i] = &runs[i];
        sink(heap, count, i);
    }
    while (count) {
        struct run *run = heap[0];
        if (!take(argument, &run->events[run->taken], error))
            return false;
        run->taken++;
        if (run->taken == run->count && !refill(sorter, run, error))
            return false;
        if (!run->count) {
            count--;
            heap[0] = heap[count];
        }
        sink(heap, count, 0);
    }
    return true;
}

bool jfr_sorter_drain(struct jfr_sorter *sorter, jfr_sorter_taker *take, void *argument, struct error *error) {
    if (sorter->has_failed) {
        *error = sorter->error;
        return false;
    }
    if (sorter->spill) {
        if (!spill_run(sorter, error))
            return false;
        return merge_runs(sorter, take, argument, error);
    }
    vector_sort(&sorter->held, compare_events);
    vector_for_each (event, &sorter->held) {
        if (!take(argument, event, error))
            return false;
    }
    return true;
}
