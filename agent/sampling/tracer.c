/* From JDK 16 a stack takes a handshake, of which a waiting thread notices nothing. Before, it takes a safepoint, so
 * many are asked for at once. */
#include "agent/sampling/tracer.h"

#include <stdlib.h>

#include "agent/sampling/frame_facts.h"

static bool needs_safepoints(const struct tracer *tracer) {
    return tracer->context->vm->release < 16;
}

bool tracer_init(struct tracer *tracer, const struct sampling_context *context) {
    *tracer = (struct tracer){.context = context, .count = -1};
    (*context->jvmti)->AddCapabilities(context->jvmti, &(jvmtiCapabilities){.can_get_bytecodes = 1});
    tracer->frames = malloc(STACK_MOST_FRAMES * sizeof *tracer->frames);
    return tracer->frames != NULL;
}

static void drop_answer(struct tracer *tracer) {
    if (tracer->answer)
        jvmti_free(tracer->context->jvmti, tracer->answer);
    tracer->answer = NULL;
}

void tracer_deinit(struct tracer *tracer) {
    drop_answer(tracer);
    free(tracer->frames);
    tracer->frames = NULL;
}

size_t tracer_batch_size(const struct tracer *tracer) {
    return needs_safepoints(tracer) ? TRACER_MOST_THREADS : 1;
}

/* The call also waits for the VM thread to get a CPU, and for any collection that comes first. */
static void take_at_safepoint(struct tracer *tracer, const jthread *threads, size_t count) {
    jvmtiEnv *jvmti = tracer->context->jvmti;
    struct pauses *pauses = tracer->context->pauses;
    uint64_t began = clock_now();
    uint64_t paused_before = pauses_clock(pauses);
    uint64_t collected_before = pauses_collector_clock(pauses);
    if ((*jvmti)->GetThreadListStackTraces(jvmti, (jint)count, threads, STACK_MOST_FRAMES, &tracer->answer))
        tracer->answer = NULL;
    uint64_t collected = pauses_collector_clock(pauses) - collected_before;
    uint64_t paused = pauses_clock(pauses) - paused_before;
    if (paused <= collected) /* this safepoint is not on that clock, or not yet */
        paused = clock_now() - began;
    tracer->stopped += paused > collected ? paused - collected : 0;
}

void tracer_take(struct tracer *tracer, const jthread *threads, size_t count) {
    jvmtiEnv *jvmti = tracer->context->jvmti;
    drop_answer(tracer);
    tracer->moment = stack_table_moment(tracer->context->stacks);
    if (needs_safepoints(tracer))
        take_at_safepoint(tracer, threads, count);
    else if ((*jvmti)->GetStackTrace(jvmti, threads[0], 0, STACK_MOST_FRAMES, tracer->frames, &tracer->count))
        tracer->count = -1;
}

uint32_t tracer_store(struct tracer *tracer, JNIEnv *jni, size_t index, const struct waiter *thread) {
    jvmtiFrameInfo *frames = tracer->frames;
    jint count = tracer->count;
    if (tracer->answer && tracer->answer[index].state & JVMTI_THREAD_STATE_ALIVE) {
        frames = tracer->answer[index].frame_buffer;
        count = tracer->answer[index].frame_count;
    }
    if (count < 0)
        return STACK_UNKNOWN;
    if (count && frames[0].location >= 0 && thread->state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER)
        frames[0].location |= FRAME_IS_LOCKED_OUT;
    struct stack_trace trace = {
        .frames = frames, .count = count, .is_virtual = thread->is_virtual, .moment = tracer->moment};
    return stack_table_add(tracer->context->stacks, jni, &trace);
}

uint64_t tracer_take_stopped_time(struct tracer *tracer) {
    uint64_t stopped = tracer->stopped;
    tracer->stopped = 0;
    return stopped;
}
