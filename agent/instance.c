/* Holds the running agent. JVMTI gives no moment after which a callback cannot run, so callbacks are counted in and
 * out. */
#include "agent/instance.h"

#include <sched.h>

#include "agent/hotspot/redefine_hook.h"
#include "base/cleanup.h"
#include "base/clock.h"

#define WAIT_FOR_LULL (100 * MILLISECOND)
#define WAIT_AT_STOP SECOND

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static struct agent *_Atomic running;
static atomic_size_t entering; /* threads that may have seen the agent, and are not yet among its users */

struct agent *instance_enter(void) {
    if (!running)
        return NULL;
    entering++;
    struct agent *agent = running;
    if (agent)
        agent->users++;
    entering--;
    return agent;
}

static void destroy(struct agent *agent, JNIEnv *jni) {
    for (size_t i = 0; i < agent->watch_count; i++)
        watch_destroy(agent->watches[i], jni);
    sampling_deinit(&agent->sampling, jni);
    pauses_deinit(&agent->pauses);
    method_table_deinit(&agent->method_table, jni);
    code_log_deinit(&agent->code);
    thread_log_deinit(&agent->threads);
    (*agent->jvmti)->DisposeEnvironment(agent->jvmti);
    agent_files_deinit(&agent->files);
    agent_options_deinit(&agent->options);
    free(agent);
}

/* True if that was the last. */
static bool drop_user(struct agent *agent) {
    return atomic_fetch_sub(&agent->users, 1) == 1;
}

void instance_leave(struct agent **held) {
    struct agent *agent = *held;
    if (!agent)
        return;
    if (!drop_user(agent))
        return;
    /* A collector's thread has no JNI, and may not call the JVM. Should it be the last, the memory is left. */
    JNIEnv *jni;
    if ((*agent->java_vm)->GetEnv(agent->java_vm, (void **)&jni, JNI_VERSION_1_6) == JNI_OK)
        destroy(agent, jni);
}

struct watch *instance_watch(const struct agent *agent, const jvmtiEnv *jvmti) {
    for (size_t i = 0; agent && i < agent->watch_count; i++)
        if (watch_has_environment(agent->watches[i], jvmti))
            return agent->watches[i];
    return NULL;
}

bool instance_take_turn(time_t seconds) {
    struct timespec limit = {.tv_sec = time(NULL) + seconds};
    return !pthread_mutex_timedlock(&turn, &limit);
}

void instance_end_turn(const bool *has_turn) {
    if (*has_turn)
        pthread_mutex_unlock(&turn);
}

struct agent *instance_get(void) {
    return running;
}

void instance_publish(struct agent *agent) {
    agent->users = 1;
    running = agent;
}

static bool await_last_user(const struct agent *agent, uint64_t limit) {
    uint64_t deadline = clock_now() + limit;
    while (agent->users > 1) {
        if (clock_now() >= deadline)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
    return true;
}

bool instance_await_lull(void) {
    return await_last_user(running, WAIT_FOR_LULL);
}

static void withdraw(const struct agent *agent) {
    running = NULL;
    while (entering) /* which takes a few instructions, and no call into the JVM */
        sched_yield();
    await_last_user(agent, WAIT_AT_STOP);
}

void instance_stop(struct agent *agent, JNIEnv *jni) {
    (*agent->jvmti)->SetEventCallbacks(agent->jvmti, NULL, 0);
    for (size_t i = 0; i < agent->watch_count; i++)
        watch_silence(agent->watches[i]);
    natives_set_hook(NULL, NULL);
    redefine_hook_remove();
    thread_log_stop(&agent->threads, jni);
    withdraw(agent);
    thread_log_flush(&agent->threads);
    pauses_flush(&agent->pauses);
    for (size_t i = 0; i < agent->watch_count; i++)
        watch_finish(agent->watches[i]);
    agent_files_close(&agent->files, SIDECAR_DETACHED);
    if (drop_user(agent))
        destroy(agent, jni);
}
