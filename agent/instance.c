/* Holds the running agent. JVMTI gives no moment after which a callback cannot run, so callbacks are counted in and
 * out. */
#include "agent/instance.h"

#include <time.h>

#include "base/cleanup.h"

static struct agent *_Atomic running;
static atomic_size_t callbacks_under_way;

struct agent *instance_enter(void) {
    callbacks_under_way++;
    return running;
}

void instance_leave(UNUSED struct agent **agent) {
    callbacks_under_way--;
}

struct watch *instance_watch(const struct agent *agent, const jvmtiEnv *jvmti) {
    for (size_t i = 0; agent && i < agent->watch_count; i++)
        if (watch_has_environment(agent->watches[i], jvmti))
            return agent->watches[i];
    return NULL;
}

struct agent *instance_get(void) {
    return running;
}

void instance_publish(struct agent *agent) {
    running = agent;
}

void instance_withdraw(void) {
    running = NULL;
    while (callbacks_under_way)
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
}

bool instance_await_lull(void) {
    for (int tries = 0; tries < 500; tries++) {
        if (!callbacks_under_way)
            return true;
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
    return false;
}
