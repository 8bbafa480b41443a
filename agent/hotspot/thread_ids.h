/* Finds the ids of threads that JVMTI does not give: the kernel's, and Java's for a virtual one. */
#pragma once

#include "agent/hotspot/vm.h"

struct thread_ids {
    jfieldID native_thread;
    struct vm_field os_thread, thread_id;
};

/* False if this JVM does not describe its threads as expected. */
bool thread_ids_init(struct thread_ids *ids, const struct vm *vm, JNIEnv *jni);

/* `memory` is from vm_open_memory. 0 if the thread has ended, or its memory cannot be read. */
uint32_t thread_ids_read(const struct thread_ids *ids, int memory, JNIEnv *jni, jthread thread);

/* The field of a thread with its id in Java, or NULL. */
jfieldID thread_ids_find_java_id(JNIEnv *jni);

/* A zeroed struct knows no virtual thread. */
struct virtual_ids {
    jfieldID native_thread, java_id;
};

void virtual_ids_init(struct virtual_ids *ids, JNIEnv *jni);

/* The thread must be the calling one. 0 unless it is virtual. */
uint64_t virtual_ids_read(const struct virtual_ids *ids, JNIEnv *jni, jthread thread);
