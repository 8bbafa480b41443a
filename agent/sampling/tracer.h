/* Takes other threads' stacks, in the cheapest way that this JVM has. For the sampler's thread. */
#pragma once

#include "agent/sampling/context.h"
#include "agent/sampling/waiter.h"

enum { TRACER_MOST_THREADS = 128 }; /* at one safepoint, which keeps that short */

/* The members are private. A zeroed struct may be given to deinit. */
struct tracer {
    const struct sampling_context *context;
    jvmtiFrameInfo *frames;
    jvmtiStackInfo *answer;
    struct stack_moment moment;
    jint count; /* of the frames; -1 if there is no stack */
    uint64_t stopped;
};

/* False if memory ran out. */
bool tracer_init(struct tracer *tracer, const struct sampling_context *context);
void tracer_deinit(struct tracer *tracer);

/* How many threads to give to tracer_take at once. */
size_t tracer_batch_size(const struct tracer *tracer);

/* Replaces the stacks that it holds with those of these threads. */
void tracer_take(struct tracer *tracer, const jthread *threads, size_t count);

/* One of the stacks with the state that its thread had at that very moment. NULL if the state is not known. */
static inline const jvmtiStackInfo *tracer_snapshot(const struct tracer *tracer, size_t index) {
    return tracer->answer ? &tracer->answer[index] : NULL;
}

/* The number of one of the stacks, or STACK_UNKNOWN. */
uint32_t tracer_store(struct tracer *tracer, JNIEnv *jni, size_t index, const struct waiter *thread);

/* The nanoseconds for which it has stopped the program since the last call. */
uint64_t tracer_take_stopped_time(struct tracer *tracer);
