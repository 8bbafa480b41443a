/* Writes threads' whole names to the sidecar; the kernel keeps only 15 bytes, and calls the main thread "java". */
#pragma once

#include "agent/hotspot/vm.h"
#include "jvmti_agent.h"

/* For ThreadStart, on the thread itself. */
void threads_write_current(struct agent_files *files, jvmtiEnv *jvmti, JNIEnv *jni, jthread thread);

/* For the threads that are there before the agent listens. */
void threads_write_all(struct agent_files *files, jvmtiEnv *jvmti, JNIEnv *jni, const struct vm *vm);

/* The thread's name, to be freed with jvmti_free; NULL before the JVM is up. */
char *threads_java_name(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread);

/* The kernel's id for the calling thread. */
uint32_t threads_current_id(void);
