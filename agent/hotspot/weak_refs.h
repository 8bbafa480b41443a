/* Tells whether a weak global reference has been cleared, without keeping its object alive. */
#pragma once

#include "agent/hotspot/vm.h"

/* On JDK 11, IsSameObject counts as a use of the object for a collector that is marking at the time. There, a weak
 * reference is the address of a slot, plus 1. */
static inline bool weak_ref_is_cleared(const struct vm *vm, JNIEnv *jni, jweak ref) {
    if (vm->release == 11 && vm->ids_are_pointers && (uintptr_t)ref & 1)
        return !*(const volatile uintptr_t *)((uintptr_t)ref - 1);
    return (*jni)->IsSameObject(jni, ref, NULL);
}
