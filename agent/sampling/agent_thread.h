/* Starts a daemon thread that may call JNI and JVMTI. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>

/* It belongs to the system's thread group, and has no class loader of the program's. No exception is left pending. */
bool agent_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, const char *name, jvmtiStartFunction run, void *argument);

/* For such a thread, before it ends. If Java code has given it a ThreadLocal, its end would load a class and make
 * objects. This leaves two local references. */
void agent_thread_drop_locals(jvmtiEnv *jvmti, JNIEnv *jni);
