/* The thread holds the agent only during a step, as a callback would, so that it never keeps one from stopping. */
#include "agent/sampling_callbacks.h"

#include "agent/callbacks.h"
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

/* While the heap is nearly full, the sampler's thread cannot start, since it needs a java.lang.Thread. A starter
 * thread, which the JVM does not know, then waits for room, and joins the JVM only for this. */
static void settle_as_java_thread(struct agent *agent) {
    JavaVM *vm = agent->java_vm;
    JavaVMAttachArgs arguments = {.version = JNI_VERSION_1_6, .name = (char *)"perf-jvm starter"};
    JNIEnv *jni;
    if ((*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&jni, &arguments) != JNI_OK)
        return;
    callbacks_catch_up_on_threads(agent, jni);
    sampling_settle(&agent->sampling, jni, run_sampler);
    (*vm)->DetachCurrentThread(vm);
}

/* The starter may outlast an agent, and then serves the next. */
static atomic_bool has_starter;

/* False if the thread is to end. With the turn, the agent cannot be stopped. */
static bool retry_start(void) {
    WITH_TURN(0);
    if (!has_turn)
        return true;
    struct agent *agent = instance_get();
    if (agent && sampling_awaits_room(&agent->sampling) && sampling_may_have_room(&agent->sampling))
        settle_as_java_thread(agent);
    has_starter = agent && sampling_awaits_room(&agent->sampling);
    return has_starter;
}

static void *run_starter(UNUSED void *argument) {
    pthread_setname_np(pthread_self(), "perf-jvm start");
    do
        nanosleep(&(struct timespec){.tv_nsec = 200 * MILLISECOND}, NULL);
    while (retry_start());
    return NULL;
}

void sampling_callbacks_settle(struct agent *agent, JNIEnv *jni) {
    sampling_settle(&agent->sampling, jni, run_sampler);
    pthread_t thread;
    if (sampling_awaits_room(&agent->sampling) && !has_starter && !pthread_create(&thread, NULL, run_starter, NULL)) {
        has_starter = true;
        pthread_detach(thread);
    }
    pauses_flush(&agent->pauses);
}

void sampling_callbacks_stop(struct agent *agent, JNIEnv *jni) {
    sampling_drop_all_wishes(&agent->sampling);
    sampling_callbacks_settle(agent, jni);
}
