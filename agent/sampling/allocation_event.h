/* JVMTI 11's SampledObjectAlloc, whichever JDK's jvmti.h the agent is built with. The environment must have no other
 * use. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

/* The JVM's own. JVMTI has no way to ask for the current one. */
enum { ALLOCATION_EVENT_DEFAULT_INTERVAL = 512 << 10 };

struct allocation_handlers {
    void(JNICALL *sampled)(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object, jclass class, jlong size);
    jvmtiEventThreadStart thread_started;
};

/* False if another environment holds the capability. The JVM must be of release 11 or later. */
bool allocation_event_claim(jvmtiEnv *jvmti);

/* These need the claim. */
void allocation_event_set_interval(jvmtiEnv *jvmti, uint32_t bytes);
void allocation_event_enable(jvmtiEnv *jvmti, const struct allocation_handlers *handlers);

/* Ends the events, and leaves the interval and the capability to the next agent. */
void allocation_event_release(jvmtiEnv *jvmti);
