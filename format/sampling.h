/* The sidecar's records of the agent's own samples, for writer and reader. docs/formats.md describes them. */
#pragma once

#include "base/clock.h"
#include "base/period.h"
#include "format/records.h"

#define SAMPLING_SHORTEST_WALL MILLISECOND
#define SAMPLING_LONGEST_WALL (10 * SECOND)
#define SAMPLING_LARGEST_ALLOC (UINT64_C(1) << 30)

/* What is to be sampled. A zeroed struct asks for nothing. */
struct sampling_wishes {
    uint64_t wall_interval;  /* nanoseconds */
    uint64_t alloc_interval; /* bytes */
    bool has_holders;        /* the option "lock" */
    bool has_survivors;      /* the option "live" */
    bool keeps_thread;       /* the option "monitored", which needs the sampler's thread for other work */
};

static inline bool sampling_wishes_any(const struct sampling_wishes *wishes) {
    return wishes->wall_interval || wishes->alloc_interval;
}

/* Widens them so that the others are met too. */
void sampling_wishes_merge(struct sampling_wishes *wishes, const struct sampling_wishes *others);

/* What was wished for and is not to be had, as bits. */
enum sampling_lack {
    LACKS_ALLOC_EVENT = 1 << 0,      /* the JVM is older than 11 */
    LACKS_ALLOC_CAPABILITY = 1 << 1, /* another agent holds it */
    LACKS_THREAD_IDS = 1 << 2,       /* so there is no wall */
    LACKS_SAMPLER = 1 << 3,          /* its thread did not start, so there is nothing */
    LACKS_QUEUE_TIMES = 1 << 4,      /* the kernel does not count the time that threads wait for a CPU */
    LACKS_MONITORS = 1 << 5,         /* their classes and holders */
    LACKS_SAFEPOINT_TIMES = 1 << 6,  /* so only the collector's pauses are known */
    LACKS_WEAK_REFERENCES = 1 << 7,  /* that the collector ignores, so there is no live */
    LACKS_G1_REGIONS = 1 << 8,       /* likewise */
    LACKS_HEAP_ROOM = 1 << 9,        /* for the sampler's thread, so there is nothing until there is room */
};

/* A sampling record. It holds until the next. */
struct sampling_settings {
    struct sampling_wishes wishes;
    unsigned lacks;
};

void sampling_append_settings(struct buffer *out, uint64_t time, const struct sampling_settings *settings);
struct sampling_settings sampling_settings_of(const uint64_t numbers[4]);

enum sampling_notice {
    NOTICE_SLOWED_FOR_CPU = 1,        /* the value is the nanoseconds until the next tick */
    NOTICE_SLOWED_FOR_SAFEPOINTS = 2, /* likewise */
    NOTICE_SLOWED_ALLOC = 3,          /* the value is the new interval */
    NOTICE_LOST = 4,                  /* samples from before now could not be written */
    NOTICE_FULL = 5,                  /* the size limit is reached, and there are no more */
    NOTICE_KIND_COUNT,
};

void sampling_append_notice(struct buffer *out, uint64_t time, enum sampling_notice kind, uint64_t value);

/* A stack is a number. Each stored one is an earlier one with one more frame, and these are there from the start. */
enum {
    STACK_UNKNOWN = 0,
    STACK_EMPTY = 1,
    STACK_TRUNCATED = 2,
    STACK_OF_VIRTUAL_THREAD = 3,
    STACK_OF_NO_HOLDER = 4, /* of a lock that is changing hands, or is shared */
    STACK_FIRST_STORED = 8,
    STACK_MOST_FRAMES = 2048,
};

/* What a thread was found doing. */
enum activity {
    ACTIVITY_UNSEEN, /* it ran or was ready to, or the look failed */
    ACTIVITY_ENDED,
    ACTIVITY_SLEEPING,
    ACTIVITY_WAITING,
    ACTIVITY_IN_NATIVE,
    ACTIVITY_LOCKED_OUT,
    ACTIVITY_COUNT,
};

struct sighting {
    enum activity activity;
    uint32_t stack;
    uint32_t lock_class; /* 0 if it is not known */
};

static inline bool sighting_is_wait(const struct sighting *sighting) {
    return sighting->activity >= ACTIVITY_SLEEPING;
}

/* An entry of a tick record: a stretch of time in which a thread has run, and what it was doing at the end. Up to its
 * next stretch, a thread stays in the wait in which it was found. The times are microseconds. */
struct stretch {
    uint32_t tid;
    uint64_t ago; /* from its end to the record's timestamp */
    uint64_t length;
    uint64_t running, queued; /* as the kernel counted them meanwhile; it counts a wait for a CPU when that ends */
    uint64_t paused;          /* of the JVM */
    struct sighting sighting;
};

/* An entry of a holders record. */
struct holding {
    uint32_t lock_class, waiter_count;
    uint32_t tid; /* 0 for a virtual thread that is not mounted, or if the holder is not known */
    uint32_t stack;
};

void sampling_append_stretch(struct buffer *out, const struct stretch *stretch);
void sampling_append_holding(struct buffer *out, const struct holding *holding);

/* A pause begins at `*end` or later, and moves it. That starts as the record's timestamp. */
void sampling_append_pause(struct buffer *out, uint64_t *end, struct period pause);

/* These are false at the end; `overrun` then tells whether the record is damaged. */
bool sampling_next_stretch(struct cursor *rest, struct stretch *stretch);
bool sampling_next_holding(struct cursor *rest, struct holding *holding);
bool sampling_next_pause(struct cursor *rest, uint64_t *end, struct period *pause);
