/* Follows sampled objects, and writes which have survived a collection and which of those have gone since. */
#pragma once

#include "agent/sampling/context.h"
#include "agent/sampling/dice.h"
#include "format/allocations.h"

enum { SURVIVORS_MOST_FOLLOWED = 1 << 15, SURVIVORS_MOST_CANARIES = 32 };

/* An object that nothing refers to. When it has gone, a collection has looked at all that is older. */
struct canary {
    jweak ref;
    uint64_t id; /* above those of the objects that are older */
};

/* The members are private. */
struct survivors {
    const struct sampling_context *context;
    struct dice dice;
    atomic_bool is_on;    /* changed with the lock held */
    atomic_uint halvings; /* of the chance that a new sample is followed */

    pthread_mutex_t lock; /* guards these two; never held across a call into the JVM */
    struct buffer arrivals;
    uint64_t last_id;

    /* For the sampler's thread. */
    struct buffer followed;                          /* in the order of their ids */
    struct canary canaries[SURVIVORS_MOST_CANARIES]; /* oldest first */
    size_t canary_count;
    uint64_t tested_below;                   /* objects with lower ids have been through a collection */
    uint64_t first_collections, collections; /* their count at the start, and at the last sweep */
    uint64_t last_look, last_sweep;
    bool needs_sweep;
    bool has_written, has_written_collection; /* since the start, or since the log had `losses` */
    unsigned losses;
};

void survivors_init(struct survivors *survivors, const struct sampling_context *context);

/* For the sampler's thread. Starting returns what is lacking, as bits of enum sampling_lack; it is on only with none.
 * Stopping frees everything, and does nothing if it is not on. */
unsigned survivors_start(struct survivors *survivors);
void survivors_stop(struct survivors *survivors, JNIEnv *jni);

/* For the sampler's thread, a few times a second. With `is_urgent` the log is up to date afterwards. */
void survivors_step(struct survivors *survivors, JNIEnv *jni, bool is_urgent);

/* For any thread, at any time. */
void survivors_add(struct survivors *survivors, JNIEnv *jni, jobject object, const struct allocation *allocation);

static inline bool survivors_are_on(const struct survivors *survivors) {
    return survivors->is_on;
}
