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
    uint32_t tid; /* 0 for a virtual thread's: its carrier runs others meanwhile */
    struct period period;
};

struct span_event {
    uint64_t type;
    uint32_t tid;
    uint64_t time; /* not 0; anything that rises will do */
    struct cursor arguments;
};

enum span_step {
    SPAN_NONE, /* the event belongs to no span, or is an end whose beginning was not stored */
    SPAN_BEGUN,
    SPAN_BEGUN_ANEW, /* and the thread's last beginning of this type will never have an end */
    SPAN_ENDED,
};

/* The spans of one JVM that have begun and not ended. A zeroed struct has none. */
struct span_pairing {
    struct map beginnings[SPAN_TYPE_COUNT]; /* by thread */
};

/* Each is NULL if there is none. */
const struct span_type *span_type_named(const char *name);
const struct span_type *span_type_of_event(uint64_t event_type);

void span_pairing_deinit(struct span_pairing *pairing);

/* Takes the JVM's next event. Sets `closed` for SPAN_ENDED, and for SPAN_BEGUN_ANEW to the span that was given up. */
enum span_step span_pairing_take(struct span_pairing *pairing, const struct span_event *event, struct span *closed);

/* The id in an event's arguments, or 0. */
uint64_t span_virtual_thread(struct cursor arguments);
