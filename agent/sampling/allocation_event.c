/* JDK 8's header lacks the names, so these go by the numbers in the specification. */
#include "agent/sampling/allocation_event.h"

#include <string.h>

enum {
    EVENT_SAMPLED_OBJECT_ALLOC = 86,
    CAPABILITY_BIT = 43,
    SET_INTERVAL_POSITION = 156, /* in the table of functions, from 1 */
};

typedef void any_function(void);
typedef jvmtiError JNICALL set_interval_function(jvmtiEnv *jvmti, jint bytes);

static jvmtiCapabilities the_capability(void) {
    jvmtiCapabilities capabilities = {0};
    ((uint8_t *)&capabilities)[CAPABILITY_BIT / 8] = 1 << CAPABILITY_BIT % 8;
    return capabilities;
}

bool allocation_event_claim(jvmtiEnv *jvmti) {
    jvmtiCapabilities capabilities = the_capability();
    return (*jvmti)->AddCapabilities(jvmti, &capabilities) == JVMTI_ERROR_NONE;
}

void allocation_event_set_interval(jvmtiEnv *jvmti, uint32_t bytes) {
    set_interval_function *set_interval;
    memcpy(&set_interval, (const char *)*jvmti + (SET_INTERVAL_POSITION - 1) * sizeof(void *), sizeof(void *));
    set_interval(jvmti, (jint)bytes);
}

static void set_mode(jvmtiEnv *jvmti, jvmtiEventMode mode) {
    (*jvmti)->SetEventNotificationMode(jvmti, mode, JVMTI_EVENT_THREAD_START, NULL);
    (*jvmti)->SetEventNotificationMode(jvmti, mode, (jvmtiEvent)EVENT_SAMPLED_OBJECT_ALLOC, NULL);
}

void allocation_event_enable(jvmtiEnv *jvmti, const struct allocation_handlers *handlers) {
    any_function *callbacks[] = {
        [JVMTI_EVENT_THREAD_START - JVMTI_MIN_EVENT_TYPE_VAL] = (any_function *)handlers->thread_started,
        [EVENT_SAMPLED_OBJECT_ALLOC - JVMTI_MIN_EVENT_TYPE_VAL] = (any_function *)handlers->sampled,
    };
    (*jvmti)->SetEventCallbacks(jvmti, (const void *)callbacks, sizeof callbacks);
    set_mode(jvmti, JVMTI_ENABLE);
}

void allocation_event_release(jvmtiEnv *jvmti) {
    set_mode(jvmti, JVMTI_DISABLE);
    allocation_event_set_interval(jvmti, ALLOCATION_EVENT_DEFAULT_INTERVAL);
    jvmtiCapabilities capabilities = the_capability();
    (*jvmti)->RelinquishCapabilities(jvmti, &capabilities);
}
