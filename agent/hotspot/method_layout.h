/* Reads what JVMTI does not tell of a method from HotSpot's Method and ConstMethod. */
#pragma once

#include "agent/hotspot/vm.h"

struct method_layout {
    struct vm_field const_method; /* of Method */
    struct vm_field constants;    /* of ConstMethod */
};

void method_layout_init(struct method_layout *layout, const struct vm *vm);

/* The address of the method's ConstantPool, which the methods of one version of a class share; 0 if it is not known, or
 * the id does not lead to this Method. Its class must stay loaded during the call. */
uintptr_t method_layout_pool(const struct method_layout *layout, const struct vm *vm, jmethodID id, uintptr_t method);
