/* Searches the VMStructs tables.
 *
 * libjvm.so exports each table with the offsets of its entries' members, so no layout is assumed here. */
#include "agent/hotspot/vm.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/descriptor.h"

void *vm_library_of(const void *function) {
    Dl_info owner;
    void *library = dladdr(function, &owner) ? dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (library)
        dlclose(library); /* the JVM's own reference keeps it */
    return library;
}

void vm_init(struct vm *vm, jvmtiEnv *jvmti) {
    jint version = JVMTI_VERSION_MASK_MAJOR;
    (*jvmti)->GetVersionNumber(jvmti, &version);
    vm->library = vm_library_of((const void *)(*jvmti)->GetMethodName);
    vm->release = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
    /* They are on JDK 25 too, but that goes the way of its successors, so that it is tested. */
    vm->ids_are_pointers = vm->release < 25 && vm_type_size(vm, "Method");
}

static uintptr_t exported(const struct vm *vm, const char *name) {
    const uintptr_t *value = vm->library ? dlsym(vm->library, name) : NULL;
    return value ? *value : 0;
}

static const char *text_at(uintptr_t address) {
    return *(const char *const *)address;
}

size_t vm_type_size(const struct vm *vm, const char *type) {
    if (strchr(type, '*') || !strcmp(type, "address"))
        return sizeof(void *);
    uintptr_t stride = exported(vm, "gHotSpotVMTypeEntryArrayStride");
    uintptr_t name = exported(vm, "gHotSpotVMTypeEntryTypeNameOffset");
    for (uintptr_t entry = exported(vm, "gHotSpotVMTypes"); entry && stride && text_at(entry + name); entry += stride)
        if (!strcmp(text_at(entry + name), type))
            return *(const uint64_t *)(entry + exported(vm, "gHotSpotVMTypeEntrySizeOffset"));
    return 0;
}

static struct vm_field describe_field(const struct vm *vm, uintptr_t entry) {
    bool is_static = *(const int32_t *)(entry + exported(vm, "gHotSpotVMStructEntryIsStaticOffset"));
    uintptr_t place =
        exported(vm, is_static ? "gHotSpotVMStructEntryAddressOffset" : "gHotSpotVMStructEntryOffsetOffset");
    const char *type = text_at(entry + exported(vm, "gHotSpotVMStructEntryTypeStringOffset"));
    /* A field with no declared type is a pointer or an array. */
    return (struct vm_field){*(const uintptr_t *)(entry + place), type ? vm_type_size(vm, type) : sizeof(void *)};
}

struct vm_field vm_find_field(const struct vm *vm, const char *type, const char *name) {
    uintptr_t stride = exported(vm, "gHotSpotVMStructEntryArrayStride");
    uintptr_t type_at = exported(vm, "gHotSpotVMStructEntryTypeNameOffset");
    uintptr_t name_at = exported(vm, "gHotSpotVMStructEntryFieldNameOffset");
    uintptr_t entry = exported(vm, "gHotSpotVMStructs");
    for (; entry && stride && text_at(entry + type_at); entry += stride)
        if (!strcmp(text_at(entry + type_at), type) && !strcmp(text_at(entry + name_at), name))
            return describe_field(vm, entry);
    return (struct vm_field){0};
}

/* The names that libjvm.so exports for a table of constants. */
struct constant_table {
    const char *entries, *stride, *name_offset, *value_offset;
};

#define CONSTANT_TABLE(kind)                                                                                           \
    (struct constant_table) {                                                                                          \
        "gHotSpotVM" kind "Constants", "gHotSpotVM" kind "ConstantEntryArrayStride",                                   \
            "gHotSpotVM" kind "ConstantEntryNameOffset", "gHotSpotVM" kind "ConstantEntryValueOffset"                  \
    }

static const void *find_constant(const struct vm *vm, struct constant_table table, const char *name) {
    uintptr_t stride = exported(vm, table.stride);
    uintptr_t name_at = exported(vm, table.name_offset);
    for (uintptr_t entry = exported(vm, table.entries); entry && stride && text_at(entry + name_at); entry += stride)
        if (!strcmp(text_at(entry + name_at), name))
            return (const void *)(entry + exported(vm, table.value_offset));
    return NULL;
}

int32_t vm_constant(const struct vm *vm, const char *name) {
    const int32_t *value = find_constant(vm, CONSTANT_TABLE("Int"), name);
    return value ? *value : 0;
}

uint64_t vm_long_constant(const struct vm *vm, const char *name) {
    const uint64_t *value = find_constant(vm, CONSTANT_TABLE("Long"), name);
    return value ? *value : 0;
}

static const char *flag_type(const struct vm *vm) {
    return vm_type_size(vm, "JVMFlag") ? "JVMFlag" : "Flag"; /* JDK 8 */
}

/* Its entry in the table of flags, or 0. */
static uintptr_t find_flag(const struct vm *vm, const char *name) {
    const char *type = flag_type(vm);
    struct vm_field flags = vm_find_field(vm, type, "flags");
    struct vm_field count = vm_find_field(vm, type, "numFlags");
    struct vm_field flag_name = vm_find_field(vm, type, "_name");
    size_t size = vm_type_size(vm, type);
    if (!flags.size || !count.size || !flag_name.size || !size)
        return 0;
    for (size_t i = 0; i < (size_t)vm_read(0, count); i++) {
        uintptr_t flag = (uintptr_t)vm_read(0, flags) + i * size;
        const char *found = (const char *)vm_read(flag, flag_name);
        if (found && !strcmp(found, name))
            return flag;
    }
    return 0;
}

int vm_flag(const struct vm *vm, const char *name) {
    uintptr_t flag = find_flag(vm, name);
    struct vm_field value = vm_find_field(vm, flag_type(vm), "_addr");
    return flag && value.size ? *(const bool *)vm_read(flag, value) : -1;
}

bool vm_flag_was_given(const struct vm *vm, const char *name) {
    enum { ORIGIN_MASK = 15, ORIGIN_DEFAULT = 0 };
    uintptr_t flag = find_flag(vm, name);
    struct vm_field bits = vm_find_field(vm, flag_type(vm), "_flags");
    return flag && bits.size && (vm_read(flag, bits) & ORIGIN_MASK) != ORIGIN_DEFAULT;
}

uintptr_t vm_collected_heap(const struct vm *vm) {
    struct vm_field heap = vm_find_field(vm, "Universe", "_collectedHeap");
    return heap.size ? (uintptr_t)vm_read(0, heap) : 0;
}

bool vm_may_have_collected(const struct vm *vm) {
    uintptr_t heap = vm_collected_heap(vm);
    struct vm_field collections = vm_find_field(vm, "CollectedHeap", "_total_collections");
    return !heap || !collections.size || vm_read(heap, collections) != 0;
}

struct cursor vm_counters(const struct vm *vm) {
    struct vm_field start = vm_find_field(vm, "PerfMemory", "_start");
    struct vm_field top = vm_find_field(vm, "PerfMemory", "_top");
    if (!start.size || !top.size || !vm_read(0, start))
        return cursor_over(NULL, 0);
    return cursor_over((const void *)vm_read(0, start), (size_t)(vm_read(0, top) - vm_read(0, start)));
}

int vm_open_memory(void) {
    return descriptor_open("/proc/self/mem", O_RDONLY, 0);
}

bool vm_read_memory(int memory, uintptr_t address, void *value, size_t size) {
    return pread(memory, value, size, (off_t)address) == (ssize_t)size;
}
