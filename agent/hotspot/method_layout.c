/* Finds and reads the fields of Method and ConstMethod. */
#include "agent/hotspot/method_layout.h"

void method_layout_init(struct method_layout *layout, const struct vm *vm) {
    *layout = (struct method_layout){
        .const_method = vm_find_field(vm, "Method", "_constMethod"),
        .intrinsic_id = vm_find_field(vm, "Method", "_intrinsic_id"),
        .constants = vm_find_field(vm, "ConstMethod", "_constants"),
        .code_size = vm_find_field(vm, "ConstMethod", "_code_size"),
        .const_method_size = vm_type_size(vm, "ConstMethod"),
        .has_addresses = vm->ids_are_pointers,
    };
}

bool method_layout_has_bytecodes(const struct method_layout *layout) {
    return layout->has_addresses && layout->const_method.size && layout->code_size.size == sizeof(uint16_t) &&
           layout->const_method_size;
}

bool method_layout_has_intrinsics(const struct method_layout *layout) {
    return layout->has_addresses && layout->intrinsic_id.size;
}

uintptr_t method_layout_pool(const struct method_layout *layout, uintptr_t method) {
    if (!layout->const_method.size || !layout->constants.size)
        return 0;
    uintptr_t const_method = (uintptr_t)vm_read(method, layout->const_method);
    return (uintptr_t)vm_read(const_method, layout->constants);
}

/* The bytecodes follow the ConstMethod. */
struct method_bytecodes method_layout_bytecodes(const struct method_layout *layout, uintptr_t method) {
    uintptr_t const_method = (uintptr_t)vm_read(method, layout->const_method);
    return (struct method_bytecodes){const_method + layout->const_method_size,
                                     (uint16_t)vm_read(const_method, layout->code_size)};
}

bool method_layout_is_intrinsic(const struct method_layout *layout, uintptr_t method) {
    return vm_read(method, layout->intrinsic_id) != 0;
}
