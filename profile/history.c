/* Each entry keeps the pieces that it covered, so a look-up walks back from the latest state. With this, samples can
 * be resolved in the order in which they are stored, and need neither be sorted nor kept. */
#include "profile/history.h"

void history_deinit(struct history *history) {
    range_map_deinit(&history->latest);
}

void history_put(struct history *history, struct pool *memory, uint64_t start, uint64_t size, uint64_t time,
                 void *value) {
    struct range_map *latest = &history->latest;
    uint64_t end = start + size;
    size_t count = 0;
    for (const struct range *old = range_map_overlap(latest, start, end); old;
         old = range_map_overlap(latest, old->end, end))
        count++;
    struct history_entry *entry = pool_allocate(memory, sizeof *entry + count * sizeof(struct range));
    *entry = (struct history_entry){start, time, value, 0};
    for (uint64_t from = start; entry->replaced_count < count; entry->replaced_count++) {
        const struct range *old = range_map_next(latest, from);
        entry->replaced[entry->replaced_count] = *old;
        from = old->end;
    }
    must_succeed(range_map_put(latest, (struct range){start, end, {.pointer = entry}}));
}

void history_fill(struct history *history, struct pool *memory, uint64_t start, uint64_t size, uint64_t time,
                  void *value) {
    uint64_t end = start + size;
    for (uint64_t at = start; start < end;) {
        const struct range *old = range_map_overlap(&history->latest, at, end);
        struct range next = old ? *old : (struct range){end, end, {0}};
        if (!old || ((const struct history_entry *)next.value.pointer)->value == value) {
            if (start < next.start)
                history_put(history, memory, start, next.start - start, time, value);
            start = next.end;
        }
        at = next.end;
    }
}

static const struct history_entry *latest_at(const struct history *history, uint64_t address) {
    const struct range *range = range_map_find(&history->latest, address);
    return range ? range->value.pointer : NULL;
}

static const struct history_entry *before(const struct history_entry *entry, uint64_t address) {
    struct {
        const struct range *items;
        size_t count;
    } pieces = {entry->replaced, entry->replaced_count};
    size_t rank = vector_rank(&pieces, start, address);
    return rank && address < pieces.items[rank - 1].end ? pieces.items[rank - 1].value.pointer : NULL;
}

const struct history_entry *history_find(const struct history *history, uint64_t address, uint64_t time,
                                         struct period *valid) {
    for (const struct history_entry *entry = latest_at(history, address); entry; entry = before(entry, address)) {
        period_cut(valid, time, entry->time);
        if (entry->time <= time)
            return entry->value ? entry : NULL;
    }
    return NULL;
}

const struct history_entry *history_find_only(const struct history *history, uint64_t address) {
    const struct history_entry *only = NULL;
    for (const struct history_entry *entry = latest_at(history, address); entry; entry = before(entry, address)) {
        if (entry->value && only)
            return NULL;
        only = entry->value ? entry : only;
    }
    return only;
}
