/* An end belongs to the last beginning of its type on the same thread. */
#include "format/spans.h"

#include <strings.h>

#include "base/memory.h"

const struct span_type span_types[SPAN_TYPE_COUNT] = {
    {"gc", "Garbage collection", EVENT_GARBAGE_COLLECTION_START, EVENT_GARBAGE_COLLECTION_FINISH, true},
    {"contention", "Monitor contention", EVENT_MONITOR_CONTENDED_ENTER, EVENT_MONITOR_CONTENDED_ENTERED, false},
    {NULL, "Monitor wait", EVENT_MONITOR_WAIT, EVENT_MONITOR_WAITED, false},
};

const struct span_type *span_type_named(const char *name) {
    for (const struct span_type *type = span_types; type < span_types + SPAN_TYPE_COUNT; type++)
        if (type->name && !strcasecmp(type->name, name))
            return type;
    return NULL;
}

const struct span_type *span_type_of_event(uint64_t event_type) {
    for (const struct span_type *type = span_types; type < span_types + SPAN_TYPE_COUNT; type++)
        if (event_type == type->begin || event_type == type->end)
            return type;
    return NULL;
}

void span_pairing_deinit(struct span_pairing *pairing) {
    map_deinit(&pairing->beginnings);
}

bool span_pairing_take(struct span_pairing *pairing, uint64_t event_type, uint32_t tid, uint64_t time,
                       struct span *ended) {
    const struct span_type *type = span_type_of_event(event_type);
    if (!type)
        return false;
    union map_value *began = must_insert(&pairing->beginnings, (uint64_t)type->begin << 32 | tid);
    if (event_type == type->begin) {
        began->number = time;
        return false;
    }
    *ended = (struct span){type, tid, {began->number, time}};
    began->number = 0;
    return ended->period.from != 0;
}
