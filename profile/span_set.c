/* Spans by type, process and thread. */
#include "profile/span_set.h"

#include "base/memory.h"

void span_set_deinit(struct span_set *set) {
    for (size_t i = 0; i < SPAN_TYPE_COUNT; i++) {
        map_for_each (slot, &set->times[i]) {
            range_map_deinit(slot->value.pointer);
            free(slot->value.pointer);
        }
        map_deinit(&set->times[i]);
    }
}

static uint64_t key_of(const struct span_type *type, uint32_t process, uint32_t tid) {
    return (uint64_t)process << 32 | (type->concerns_process ? 0 : tid);
}

void span_set_add(struct span_set *set, uint32_t process, const struct span *span) {
    union map_value *times = must_insert(&set->times[span->type - span_types], key_of(span->type, process, span->tid));
    if (!times->pointer)
        times->pointer = must_create(struct range_map);
    must_succeed(range_map_put(times->pointer, (struct range){span->period.from, span->period.until, {0}}));
}

bool span_set_holds(const struct span_set *set, const struct span_type *type, uint32_t process, uint32_t tid,
                    uint64_t time) {
    const struct range_map *times = map_get(&set->times[type - span_types], key_of(type, process, tid)).pointer;
    return times && range_map_find(times, time);
}

bool span_set_next(const struct span_set *set, const struct span_type *type, uint32_t process, struct period *span) {
    const struct range_map *times = map_get(&set->times[type - span_types], key_of(type, process, 0)).pointer;
    const struct range *next = times ? range_map_next(times, span->until) : NULL;
    if (next)
        *span = (struct period){next->start, next->end};
    return next;
}

bool span_set_has(const struct span_set *set, const struct span_type *type) {
    return set->times[type - span_types].count;
}

void span_set_visit(const struct span_set *set,
                    void (*visit)(void *argument, uint32_t process, const struct span *span), void *argument) {
    for (size_t i = 0; i < SPAN_TYPE_COUNT; i++) {
        map_for_each (slot, &set->times[i]) {
            uint64_t key = slot->key_plus_one - 1;
            const struct range_map *times = slot->value.pointer;
            for (const struct range *range = range_map_next(times, 0); range; range = range_map_next(times, range->end))
                visit(argument, (uint32_t)(key >> 32),
                      &(struct span){&span_types[i], (uint32_t)key, {range->start, range->end}});
        }
    }
}
