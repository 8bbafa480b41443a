/* The thread holds the agent only during a step, as a callback would, so that it never keeps one from stopping. */
#include "agent/sampling_callbacks.h"

#include "base/cleanup.h"

static uint64_t step(const struct alarm *alarm, JNIEnv *jni, bool is_asked) {
    WITH_AGENT;
    if (!agent || !sampling_has_alarm(&agent->sampling, alarm))
        return 0;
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

void sampling_callbacks_settle(struct agent *agent, JNIEnv *jni) {
    sampling_settle(&agent->sampling, jni, run_sampler);
    pauses_flush(&agent->pauses);
}

void sampling_callbacks_stop(struct agent *agent, JNIEnv *jni) {
    sampling_drop_all_wishes(&agent->sampling);
    sampling_callbacks_settle(agent, jni);
}
