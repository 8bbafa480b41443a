/* An end belongs to the last beginning of its type on the same thread. From JDK 24 that can be a virtual
 * thread, whose events come on different carriers. */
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
    for (size_t i = 0; i < SPAN_TYPE_COUNT; i++)
        map_deinit(&pairing->beginnings[i]);
}

uint64_t span_virtual_thread(struct cursor arguments) {
    while (cursor_left(&arguments)) {
        const char *key = cursor_string(&arguments);
        const char *value = cursor_string(&arguments);
        if (!strcmp(key, EVENT_VIRTUAL_THREAD))
            return strtoull(value, NULL, 10);
    }
    return 0;
}

enum span_step span_pairing_take(struct span_pairing *pairing, const struct span_event *event, struct span *closed) {
    const struct span_type *type = span_type_of_event(event->type);
    if (!type)
        return SPAN_NONE;
    struct map *beginnings = &pairing->beginnings[type - span_types];
    uint64_t virtual_thread = span_virtual_thread(event->arguments);
    uint64_t thread = virtual_thread ? virtual_thread << 1 | 1 : (uint64_t)event->tid << 1;
    uint64_t began = map_get(beginnings, thread).number;
    *closed = (struct span){type, virtual_thread ? 0 : event->tid, {began, event->time}};
    if (event->type == type->begin) {
        must_insert(beginnings, thread)->number = event->time;
        return began ? SPAN_BEGUN_ANEW : SPAN_BEGUN;
    }
    if (!began)
        return SPAN_NONE;
    map_remove(beginnings, thread);
    return SPAN_ENDED;
}
