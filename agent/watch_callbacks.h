/* The callbacks of a watch's environment. */
#pragma once

#include "agent/watch/watch.h"

extern const jvmtiEventCallbacks watch_callbacks;
natives_hook watch_callbacks_native_entry;

/* For the agent's own VMInit and VMDeath. */
void watch_callbacks_vm_event(struct watch *watch, enum event_type type, JNIEnv *jni);
