/* Finds the virtual thread that is mounted on a platform thread. For one thread at a time. */
#pragma once

#include "agent/hotspot/vm.h"

/* The members are private. A zeroed struct knows no virtual thread. */
struct carriers {
    jvmtiEnv *jvmti;
    jfieldID continuation, native_thread;
    jvmtiExtensionFunction get_mounted; /* NULL until it is needed */
    bool has_tried;
};

void carriers_init(struct carriers *carriers, const struct vm *vm, jvmtiEnv *jvmti, JNIEnv *jni);

/* A local reference, or NULL if none is mounted. */
jthread carriers_find_mounted(struct carriers *carriers, JNIEnv *jni, jthread thread);

/* True also for a platform thread that has ended. */
bool carriers_is_virtual(const struct carriers *carriers, JNIEnv *jni, jthread thread);
