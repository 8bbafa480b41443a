/* Finds out what threads are waiting for, and where. For the sampler's thread. */
#pragma once

#include "agent/hotspot/carriers.h"
#include "agent/sampling/locks.h"
#include "agent/sampling/tracer.h"

/* The members are for the files of this folder only. A zeroed struct may be given to deinit. */
struct looker {
    const struct sampling_context *context;
    struct carriers carriers;
    struct locks locks;
    struct tracer tracer;
    struct map sure_sightings; /* by stack */
};

struct look {
    /* What the caller sets, with the rest zeroed. */
    struct followed_thread *thread;
    struct thread_clocks clocks;
    bool is_starved; /* it has lately waited long for a CPU */

    struct sighting sighting;
    uint64_t lock_key;
    struct waiter waiter; /* whose reference ends with the look */
    uint64_t running;     /* its CPU time, before anything else was asked */
    bool has_stayed;
};

/* False if memory ran out. Deinit is needed either way. */
bool looker_init(struct looker *looker, const struct sampling_context *context, const struct thread_list *threads,
                 JNIEnv *jni);
void looker_deinit(struct looker *looker, JNIEnv *jni);

/* Sets each look's sighting, its lock's key and its waiter's state. */
void looker_look(struct looker *looker, JNIEnv *jni, struct look *looks, size_t count);

/* The thread with its state, or the virtual one that it carries, as a local reference. */
struct waiter looker_find_waiter(struct looker *looker, JNIEnv *jni, jthread thread);
