/* Spans: the stretches of time between two JVM events that belong together. */
#pragma once

#include "base/map.h"
#include "base/period.h"
#include "format/event_types.h"

enum { SPAN_TYPE_COUNT = 3 };

extern const struct span_type {
    const char *name; /* as --during takes it; NULL if it does not */
    const char *title;
    enum event_type begin, end;
    bool concerns_process; /* all of its threads, not only the one that has the events */
} span_types[SPAN_TYPE_COUNT];

struct span {
    const struct span_type *type;
    uint32_t tid;
    struct period period;
};

/* The spans of one JVM that have begun and not ended. A zeroed struct has none. */
struct span_pairing {
    struct map beginnings;
};

/* Each is NULL if there is none. */
const struct span_type *span_type_named(const char *name);
const struct span_type *span_type_of_event(uint64_t event_type);

void span_pairing_deinit(struct span_pairing *pairing);

/* Takes the JVM's next event. True if that ends a span. */
bool span_pairing_take(struct span_pairing *pairing, uint64_t event_type, uint32_t tid, uint64_t time,
                       struct span *ended);
