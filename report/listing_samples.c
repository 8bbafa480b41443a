/* Each entry is a line of its own, below its record's. */
#include "report/listing_samples.h"

#include <inttypes.h>

#include "format/allocations.h"
#include "format/sampling.h"

static const char *fault_of(const struct cursor *entries) {
    return entries->overrun ? "the entries are malformed" : NULL;
}

static const char *walk_pauses(FILE *out, struct cursor entries, uint64_t end) {
    for (struct period pause; sampling_next_pause(&entries, &end, &pause);)
        if (out)
            fprintf(out, "\n  from=%" PRIu64 " until=%" PRIu64, pause.from, pause.until);
    return fault_of(&entries);
}

static const char *walk_stacks(FILE *out, struct cursor entries, uint64_t number) {
    uint64_t shorter;
    for (struct sidecar_frame frame; sidecar_next_stack(&entries, number, &shorter, &frame); number++)
        if (out)
            fprintf(out, "\n  stack=%" PRIu64 " extends=%" PRIu64 " %" PRIu64 ":%" PRIu32, number, shorter,
                    frame.method, frame.line);
    return fault_of(&entries);
}

static void print_stretch(FILE *out, const struct stretch *stretch) {
    static const char *const activities[ACTIVITY_COUNT] = {"unseen",  "ended",     "sleeping",
                                                           "waiting", "in-native", "locked-out"};
    const struct sighting *sighting = &stretch->sighting;
    fprintf(out, "\n  tid=%" PRIu32 " ago=%" PRIu64 " length=%" PRIu64, stretch->tid, stretch->ago, stretch->length);
    fprintf(out, " running=%" PRIu64 " queued=%" PRIu64 " paused=%" PRIu64 " %s", stretch->running, stretch->queued,
            stretch->paused, activities[sighting->activity]);
    if (sighting_is_wait(sighting))
        fprintf(out, " stack=%" PRIu32, sighting->stack);
    if (sighting->activity == ACTIVITY_LOCKED_OUT)
        fprintf(out, " class=%" PRIu32, sighting->lock_class);
}

static const char *walk_stretches(FILE *out, struct cursor entries) {
    for (struct stretch stretch; sampling_next_stretch(&entries, &stretch);)
        if (out)
            print_stretch(out, &stretch);
    return fault_of(&entries);
}

static const char *walk_holdings(FILE *out, struct cursor entries) {
    for (struct holding holding; sampling_next_holding(&entries, &holding);)
        if (out)
            fprintf(out, "\n  class=%" PRIu32 " waiters=%" PRIu32 " holder=%" PRIu32 " stack=%" PRIu32,
                    holding.lock_class, holding.waiter_count, holding.tid, holding.stack);
    return fault_of(&entries);
}

static void print_allocation(FILE *out, const struct allocation *allocation) {
    fprintf(out,
            " time=%" PRIu64 " tid=%" PRIu32 " stack=%" PRIu32 " class=%" PRIu32 " size=%" PRIu64 " interval=%" PRIu32,
            allocation->time, allocation->tid, allocation->stack, allocation->class, allocation->size,
            allocation->interval);
}

static const char *walk_allocations(FILE *out, struct cursor entries, uint64_t time) {
    for (struct allocation allocation; allocations_next(&entries, &time, &allocation);) {
        if (!out)
            continue;
        fputs("\n ", out);
        print_allocation(out, &allocation);
    }
    return fault_of(&entries);
}

static void print_survivor(FILE *out, const struct survivor_entry *entry) {
    static const char *const news[] = {"reset", "collected", "kept", "gone"};
    fprintf(out, "\n  %s", news[entry->news]);
    if (entry->news == SURVIVOR_KEPT || entry->news == SURVIVOR_GONE)
        fprintf(out, " id=%" PRIu64, entry->id);
    if (entry->news != SURVIVOR_KEPT)
        return;
    fprintf(out, " halvings=%u", entry->halvings);
    print_allocation(out, &entry->allocation);
}

static const char *walk_survivors(FILE *out, struct cursor entries, uint64_t time) {
    for (struct survivor_entry entry; allocations_next_survivor(&entries, time, &entry);)
        if (out)
            print_survivor(out, &entry);
    return fault_of(&entries);
}

const char *listing_samples_walk(FILE *out, const struct sidecar_record *record) {
    switch (record->common.id) {
    case SIDECAR_PAUSES:
        return walk_pauses(out, record->rest, record->common.timestamp);
    case SIDECAR_STACKS:
        return walk_stacks(out, record->rest, record->numbers[0]);
    case SIDECAR_TICK:
        return walk_stretches(out, record->rest);
    case SIDECAR_HOLDERS:
        return walk_holdings(out, record->rest);
    case SIDECAR_ALLOCATIONS:
        return walk_allocations(out, record->rest, record->common.timestamp);
    case SIDECAR_SURVIVORS:
        return walk_survivors(out, record->rest, record->common.timestamp);
    default:
        return NULL;
    }
}
