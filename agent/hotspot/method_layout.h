/* Reads what JVMTI does not tell of a method from HotSpot's Method and ConstMethod. */
#pragma once

#include "agent/hotspot/vm.h"

struct method_layout {
    struct vm_field const_method, intrinsic_id; /* of Method */
    struct vm_field constants, code_size;       /* of ConstMethod */
    size_t const_method_size;
    bool has_addresses;
};

struct method_bytecodes {
    uintptr_t start;
    uint16_t size;
};

void method_layout_init(struct method_layout *layout, const struct vm *vm);

bool method_layout_has_bytecodes(const struct method_layout *layout);
bool method_layout_has_intrinsics(const struct method_layout *layout);

/* Below, `method` is what vm_method gave, not 0, and its class must stay loaded during the call. */

/* The address of its ConstantPool, which the methods of one version of a class share; 0 if it is not known. */
uintptr_t method_layout_pool(const struct method_layout *layout, uintptr_t method);

/* Only where the layout has them. */
struct method_bytecodes method_layout_bytecodes(const struct method_layout *layout, uintptr_t method);
bool method_layout_is_intrinsic(const struct method_layout *layout, uintptr_t method);
