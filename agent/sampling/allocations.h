/* Samples allocations, for the options "alloc" and "live". */
#pragma once

#include "agent/hotspot/thread_ids.h"
#include "agent/hotspot/tlabs.h"
#include "agent/sampling/allocation_event.h"
#include "agent/sampling/allocation_pace.h"
#include "agent/sampling/stack_table.h"
#include "agent/sampling/survivors.h"

/* The members are private. It must not be moved. */
struct allocations {
    JavaVM *java_vm;
    const struct vm *vm;
    struct sample_log *log;
    struct stack_table *stacks;
    struct survivors survivors;
    struct dice dice;

    jvmtiEnv *_Atomic jvmti; /* its own, from the first start; once it is set, so are the next three */
    pthread_key_t last_report;
    struct tlabs tlabs;
    struct virtual_ids virtual_ids;

    JNIEnv *_Atomic sampler; /* that thread's, while it is on; else NULL */
    atomic_uint report_interval, sample_interval;
    _Atomic uint64_t reports, samples, doubts, sample_time; /* since the last step */

    jvmtiFrameInfo *_Atomic spare_frames; /* room for a stack, or NULL */

    pthread_mutex_t lock; /* guards these two; never held across a call into the JVM */
    struct buffer record;
    uint64_t last_time;

    struct allocation_pace pace; /* for the sampler's thread */
};

void allocations_init(struct allocations *allocations, const struct sampling_context *context);

/* No step or callback may be under way. */
void allocations_deinit(struct allocations *allocations, JNIEnv *jni);

/* For the sampler's thread: starts, changes or stops. Returns what is lacking, as bits of enum sampling_lack. The
 * handlers are to call allocations_reported and allocations_thread_started. */
unsigned allocations_follow(struct allocations *allocations, JNIEnv *jni, const struct sampling_wishes *wishes,
                            const struct allocation_handlers *handlers);

/* For the sampler's thread, a few times a second. With `is_urgent` the log is up to date afterwards. */
void allocations_step(struct allocations *allocations, JNIEnv *jni, bool is_urgent);

/* An event may be one for an earlier agent, which is told by its environment. */
void allocations_reported(struct allocations *allocations, jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object,
                          jclass class, jlong size);
void allocations_thread_started(struct allocations *allocations, jvmtiEnv *jvmti);
