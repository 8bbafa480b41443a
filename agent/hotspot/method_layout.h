/* Reads what JVMTI does not tell of a method from HotSpot's Method and ConstMethod. */
#pragma once

#include "agent/hotspot/vm.h"

struct method_layout {
    struct vm_field const_method, intrinsic_id; /* of Method */
    struct vm_field constants;                  /* of ConstMethod */
    bool has_addresses;
};

void method_layout_init(struct method_layout *layout, const struct vm *vm);

bool method_layout_has_intrinsics(const struct method_layout *layout);

/* Below, `method` is what vm_method gave, not 0, and its class must stay loaded during the call. */

/* The address of its ConstantPool, which the methods of one version of a class share; 0 if it is not known, or the id
 * no longer leads to this Method. */
uintptr_t method_layout_pool(const struct method_layout *layout, const struct vm *vm, jmethodID id, uintptr_t method);

/* Only where the layout has them. */
bool method_layout_is_intrinsic(const struct method_layout *layout, uintptr_t method);
