/* An nmethod's tier tells its compiler, except that C2 and JVMCI share the highest. */
#include "agent/hotspot/compilers.h"

enum { LEVEL_NONE = 0, LEVEL_HIGHEST = 4 };

/* Of HotSpot's CompilerType. */
enum { TYPE_C2 = 2, TYPE_JVMCI = 3 };

/* VMStructs leaves the CompilerType out, so it is found from a neighbour. */
static struct vm_field find_type(const struct vm *vm, const struct compiler_layout *layout) {
    if (vm->release >= 23)
        return (struct vm_field){layout->level.offset + layout->level.size, 1};
    if (layout->blobs.size.offset == sizeof(void *) + sizeof(int)) /* up to JDK 20, the first after the vtable */
        return (struct vm_field){sizeof(void *), 1};
    if (vm->release >= 21)
        return (struct vm_field){layout->blobs.frame_size.offset + sizeof(int) + 2 * sizeof(bool), 1};
    return (struct vm_field){0};
}

void compiler_layout_init(struct compiler_layout *layout, const struct vm *vm) {
    *layout = (struct compiler_layout){0};
    if (!blob_layout_init(&layout->blobs, vm))
        return;
    layout->level = vm_find_field(vm, "nmethod", "_comp_level");
    layout->type = find_type(vm, layout);
    /* With the first alone, as for Truffle, both compilers are at work. */
    layout->has_jvmci = vm_flag(vm, "EnableJVMCI") == 1 || vm_flag(vm, "UseJVMCICompiler") == 1;
}

static enum compiler read_highest(const struct compiler_layout *layout, uintptr_t nmethod) {
    if (!layout->has_jvmci)
        return COMPILER_C2;
    if (!layout->type.size)
        return COMPILER_UNKNOWN;
    intptr_t type = vm_read(nmethod, layout->type);
    if (type == TYPE_C2)
        return COMPILER_C2;
    return type == TYPE_JVMCI ? COMPILER_JVMCI : COMPILER_UNKNOWN;
}

enum compiler compiler_layout_read(const struct compiler_layout *layout, uint64_t address) {
    if (!layout->level.size)
        return COMPILER_UNKNOWN;
    struct blob blob;
    if (!blob_find(&layout->blobs, address, &blob))
        return COMPILER_UNKNOWN;
    intptr_t level = vm_read(blob.header, layout->level);
    if (level == LEVEL_NONE)
        return COMPILER_NONE;
    if (level == LEVEL_HIGHEST)
        return read_highest(layout, blob.header);
    return level > LEVEL_NONE && level < LEVEL_HIGHEST ? COMPILER_C1 : COMPILER_UNKNOWN;
}
