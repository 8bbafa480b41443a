/* Finds the lock that a thread waits for: a monitor, or one of java.util.concurrent. For the sampler's thread. */
#pragma once

#include "agent/hotspot/monitors.h"
#include "agent/sampling/thread_list.h"
#include "agent/sampling/waiter.h"

/* The members are private. A zeroed struct may be given to deinit. */
struct locks {
    const struct sampling_context *context;
    const struct thread_list *threads;
    struct monitors monitors;
    bool knows_monitors, leaves_heap_alone, has_sought_fields;
    jfieldID blocker, owner;
    jclass ownable; /* a global reference */
    struct buffer signature;
    struct map parking_methods; /* by id; empty until they are needed */
};

struct lock_view {
    uint32_t class;  /* 0 if it is not known */
    uint64_t key;    /* likewise */
    jlong holder_id; /* in Java; below 1 if there is no one holder, or that is not known */
    jthread holder;  /* a local reference, if it is to be had */
};

void locks_init(struct locks *locks, const struct sampling_context *context, const struct thread_list *threads,
                JNIEnv *jni);
void locks_deinit(struct locks *locks, JNIEnv *jni);

static inline bool locks_knows_monitors(const struct locks *locks) {
    return locks->knows_monitors;
}

/* False if it waits for no lock. It leaves up to LOCKS_LOCAL_REFS references. */
bool locks_find(struct locks *locks, JNIEnv *jni, const struct waiter *waiter, struct lock_view *view);

enum { LOCKS_LOCAL_REFS = 3 };

/* Whether a parked thread's stack ends in the code with which the JDK's locks, and some other synchronizers, wait.
 * That is not known while the heap has never had room to load them. */
bool locks_may_be_awaited(struct locks *locks, JNIEnv *jni, const jvmtiStackInfo *stack, bool if_unknown);

/* From now on nothing is allocated on the Java heap, and no monitor is named. */
void locks_leave_heap_alone(struct locks *locks);
