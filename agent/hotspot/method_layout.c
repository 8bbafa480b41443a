/* Finds and reads the fields of Method and ConstMethod. */
#include "agent/hotspot/method_layout.h"

void method_layout_init(struct method_layout *layout, const struct vm *vm) {
    *layout = (struct method_layout){
        .const_method = vm_find_field(vm, "Method", "_constMethod"),
        .intrinsic_id = vm_find_field(vm, "Method", "_intrinsic_id"),
        .constants = vm_find_field(vm, "ConstMethod", "_constants"),
        .has_addresses = vm->ids_are_pointers,
    };
}

bool method_layout_has_intrinsics(const struct method_layout *layout) {
    return layout->has_addresses && layout->intrinsic_id.size;
}

/* A Method that a redefinition has replaced stays mapped, but its memory may hold anything. */
uintptr_t method_layout_pool(const struct method_layout *layout, const struct vm *vm, jmethodID id, uintptr_t method) {
    if (!layout->const_method.size || !layout->constants.size)
        return 0;
    uintptr_t const_method = (uintptr_t)vm_read(method, layout->const_method);
    if (vm_method(vm, id) != method)
        return 0;
    uintptr_t pool = (uintptr_t)vm_read(const_method, layout->constants);
    return vm_method(vm, id) == method ? pool : 0;
}

bool method_layout_is_intrinsic(const struct method_layout *layout, uintptr_t method) {
    return vm_read(method, layout->intrinsic_id) != 0;
}
