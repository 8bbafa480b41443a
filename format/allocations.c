/* Encodes and decodes sampled objects, and says what each stands for. */
#include "format/allocations.h"

double allocation_chance(double bytes, double interval) {
    double mean = bytes / interval;
    if (mean > 40)
        return 1;
    /* The series is exact enough for a short stretch, and one twice as long is missed only if both halves are. */
    unsigned doublings = 0;
    while (mean > 1.0 / 1024) {
        mean /= 2;
        doublings++;
    }
    double chance = mean * (1 - mean / 2 * (1 - mean / 3));
    for (; doublings; doublings--)
        chance *= 2 - chance;
    return chance;
}

double allocation_weight(const struct allocation *allocation) {
    double size = (double)allocation->size;
    return size / allocation_chance(size, allocation->interval);
}

static void append_object(struct buffer *out, const struct allocation *allocation) {
    buffer_append_varint(out, allocation->tid);
    buffer_append_varint(out, allocation->stack);
    buffer_append_varint(out, allocation->class);
    buffer_append_varint(out, allocation->size);
    buffer_append_varint(out, allocation->interval);
}

void allocations_append(struct buffer *out, uint64_t *time, const struct allocation *allocation) {
    uint64_t delay = allocation->time > *time ? allocation->time - *time : 0;
    *time += delay;
    buffer_append_varint(out, delay);
    append_object(out, allocation);
}

void allocations_append_survivor(struct buffer *out, uint64_t time, const struct survivor_entry *entry) {
    buffer_append_varint(out, entry->news);
    if (entry->news == SURVIVOR_KEPT || entry->news == SURVIVOR_GONE)
        buffer_append_varint(out, entry->id);
    if (entry->news != SURVIVOR_KEPT)
        return;
    buffer_append_varint(out, entry->halvings);
    buffer_append_varint(out, time > entry->allocation.time ? time - entry->allocation.time : 0);
    append_object(out, &entry->allocation);
}

static uint64_t read_between(struct cursor *rest, uint64_t least, uint64_t most) {
    uint64_t value = cursor_varint(rest);
    if (value >= least && value <= most)
        return value;
    cursor_fail(rest);
    return least;
}

static void read_object(struct cursor *rest, struct allocation *allocation) {
    allocation->tid = (uint32_t)read_between(rest, 0, UINT32_MAX);
    allocation->stack = (uint32_t)read_between(rest, 0, UINT32_MAX);
    allocation->class = (uint32_t)read_between(rest, 0, UINT32_MAX);
    allocation->size = read_between(rest, 1, INT64_MAX);
    allocation->interval = (uint32_t)read_between(rest, 1, UINT32_MAX);
}

bool allocations_next(struct cursor *rest, uint64_t *time, struct allocation *allocation) {
    if (!cursor_left(rest))
        return false;
    *time += read_between(rest, 0, UINT64_MAX - *time);
    allocation->time = *time;
    read_object(rest, allocation);
    return !rest->overrun;
}

bool allocations_next_survivor(struct cursor *rest, uint64_t time, struct survivor_entry *entry) {
    if (!cursor_left(rest))
        return false;
    *entry = (struct survivor_entry){.news = (enum survivor_news)read_between(rest, 0, SURVIVOR_GONE)};
    if (entry->news == SURVIVOR_KEPT || entry->news == SURVIVOR_GONE)
        entry->id = cursor_varint(rest);
    if (entry->news == SURVIVOR_KEPT) {
        entry->halvings = (unsigned)read_between(rest, 0, SURVIVOR_MOST_HALVINGS);
        entry->allocation.time = time - read_between(rest, 0, time);
        read_object(rest, &entry->allocation);
    }
    return !rest->overrun;
}
