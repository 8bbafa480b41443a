/* Starts a daemon thread that may call JNI and JVMTI. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>

/* It belongs to the system's thread group, and has no class loader of the program's. No exception is left pending. */
bool agent_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, const char *name, jvmtiStartFunction run, void *argument);
