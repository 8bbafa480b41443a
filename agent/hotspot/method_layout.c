/* Finds and reads the fields of Method and ConstMethod. */
#include "agent/hotspot/method_layout.h"

void method_layout_init(struct method_layout *layout, const struct vm *vm) {
    *layout = (struct method_layout){
        .const_method = vm_find_field(vm, "Method", "_constMethod"),
        .constants = vm_find_field(vm, "ConstMethod", "_constants"),
    };
}

/* A Method that a redefinition has replaced stays mapped, but its memory may hold anything. */
uintptr_t method_layout_pool(const struct method_layout *layout, const struct vm *vm, jmethodID id, uintptr_t method) {
    if (!vm->ids_are_pointers || !method || !layout->const_method.size || !layout->constants.size)
        return 0;
    uintptr_t const_method = (uintptr_t)vm_read(method, layout->const_method);
    if (vm_method(vm, id) != method)
        return 0;
    uintptr_t pool = (uintptr_t)vm_read(const_method, layout->constants);
    return vm_method(vm, id) == method ? pool : 0;
}
