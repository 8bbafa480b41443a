/* Reads the calling thread's allocation buffer (TLAB), by which the flaws of HotSpot's heap sampler can be told. */
#pragma once

#include "agent/hotspot/vm.h"

/* A zeroed struct knows no buffer. */
struct tlabs {
    uintptr_t jni_offset; /* of a thread's JNIEnv in its JavaThread */
    struct vm_field buffer, start, top, end, allocated;
};

/* In bytes. All are 0 if they are not known. */
struct tlab {
    uint64_t size, used;
    uint64_t allocated; /* by the thread in all its life */
};

/* On a platform thread. */
void tlabs_init(struct tlabs *tlabs, const struct vm *vm, jvmtiEnv *jvmti, JNIEnv *jni);

/* During SampledObjectAlloc; at other times the buffer may seem to end at the next sample. */
struct tlab tlabs_read(const struct tlabs *tlabs, JNIEnv *jni);
