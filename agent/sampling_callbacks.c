/* The thread holds the agent only during a step, as a callback would, so that it never keeps one from stopping. */
#include "agent/sampling_callbacks.h"

#include "agent/upkeep.h"
#include "base/cleanup.h"

static uint64_t step(const struct alarm *alarm, JNIEnv *jni, bool is_asked) {
    WITH_AGENT;
    if (!agent || !sampling_has_alarm(&agent->sampling, alarm))
        return 0;
    if (!is_asked)
        upkeep_step(agent, jni);
    return sampling_step(&agent->sampling, jni, is_asked);
}

static void JNICALL run_sampler(UNUSED jvmtiEnv *jvmti, JNIEnv *jni, void *alarm) {
    uint64_t next = clock_now() + SECOND; /* whoever starts it asks for the first step */
    while (next) {
        uint64_t question = alarm_sleep(alarm, next);
        next = step(alarm, jni, question != 0);
        alarm_answer(alarm, question);
    }
    alarm_release(alarm);
}

static void JNICALL on_sampled_object(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object, jclass class,
                                      jlong size) {
    WITH_AGENT;
    if (agent)
        allocations_reported(sampling_allocations(&agent->sampling), jvmti, jni, thread, object, class, size);
}

static void JNICALL on_new_allocator(jvmtiEnv *jvmti, UNUSED JNIEnv *jni, UNUSED jthread thread) {
    WITH_AGENT;
    if (agent)
        allocations_thread_started(sampling_allocations(&agent->sampling), jvmti);
}

const struct allocation_handlers sampling_callbacks_for_allocations = {on_sampled_object, on_new_allocator};

void sampling_callbacks_settle(struct agent *agent, JNIEnv *jni) {
    sampling_settle(&agent->sampling, jni, run_sampler);
    pauses_flush(&agent->pauses);
}

void sampling_callbacks_stop(struct agent *agent, JNIEnv *jni) {
    sampling_drop_all_wishes(&agent->sampling);
    sampling_callbacks_settle(agent, jni);
}
