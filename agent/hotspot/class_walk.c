/* Follows InstanceKlass._methods to each Method, its ConstMethod, and the Symbols in its ConstantPool.
 *
 * The thread is in native code, so the JVM does not wait for it. Why no read can fault:
 *
 * - The reference to the class keeps its loader alive, and with it all of the loader's metaspace. A block that is freed
 *   there may be used again, but stays mapped.
 * - Only a redefinition replaces or frees the methods of a prepared class. It does so at a safepoint, in which it also
 *   raises Class.classRedefinedCount. A JNI read of that field waits for the end of a safepoint, so if the count is
 *   unchanged, all that was read before it was intact.
 * - Hence each pointer, index and size is checked against the count after it is read, and before it is used. It may be
 *   stale by then, but it leads into the loader's metaspace.
 * - Symbols can lie outside metaspace. But a redefinition keeps all entries of the old constant pool in the new one, so
 *   a Symbol that the class has once had lasts as long as the class. */
#include "agent/hotspot/class_walk.h"

#include <stdatomic.h>

#include "agent/hotspot/class_version.h"
#include "agent/hotspot/line_table.h"
#include "base/cleanup.h"

static struct vm_field find_flags(const struct vm *vm) {
    struct vm_field flags = vm_find_field(vm, "ConstMethod", "_flags._flags"); /* JDK 21 and later */
    return flags.size ? flags : vm_find_field(vm, "ConstMethod", "_flags");
}

static int32_t find_lines_flag(const struct vm *vm) {
    int32_t flag = vm_constant(vm, "ConstMethodFlags::_misc_has_linenumber_table"); /* JDK 21 and later */
    return flag ? flag : vm_constant(vm, "ConstMethod::_has_linenumber_table");
}

static bool is_complete(const struct class_layout *layout) {
    const struct vm_field pointers[] = {layout->methods, layout->const_method, layout->pool};
    for (size_t i = 0; i < ARRAY_LENGTH(pointers); i++)
        if (pointers[i].size != sizeof(void *))
            return false;
    const struct vm_field shorts[] = {layout->code_size, layout->name_index, layout->descriptor_index,
                                      layout->symbol_length};
    for (size_t i = 0; i < ARRAY_LENGTH(shorts); i++)
        if (shorts[i].size != sizeof(uint16_t))
            return false;
    return layout->array_length.size && layout->array_elements.size && layout->words.size && layout->flags.size &&
           layout->symbol_body.size && layout->const_method_size && layout->pool_size;
}

bool class_layout_init(struct class_layout *layout, const struct vm *vm) {
    *layout = (struct class_layout){
        .methods = vm_find_field(vm, "InstanceKlass", "_methods"),
        .array_length = vm_find_field(vm, "Array<int>", "_length"),
        .array_elements = vm_find_field(vm, "Array<Method*>", "_data"),
        .const_method = vm_find_field(vm, "Method", "_constMethod"),
        .words = vm_find_field(vm, "ConstMethod", "_constMethod_size"),
        .flags = find_flags(vm),
        .pool = vm_find_field(vm, "ConstMethod", "_constants"),
        .code_size = vm_find_field(vm, "ConstMethod", "_code_size"),
        .name_index = vm_find_field(vm, "ConstMethod", "_name_index"),
        .descriptor_index = vm_find_field(vm, "ConstMethod", "_signature_index"),
        .symbol_length = vm_find_field(vm, "Symbol", "_length"),
        .symbol_body = vm_find_field(vm, "Symbol", "_body"),
        .const_method_size = vm_type_size(vm, "ConstMethod"),
        .pool_size = vm_type_size(vm, "ConstantPool"),
        .has_lines = find_lines_flag(vm),
        .excluded = vm->release >= 20,
    };
    return is_complete(layout);
}

bool class_layout_start(struct class_layout *layout, JNIEnv *jni) {
    layout->redefinitions = class_version_look_up_field(jni);
    return layout->redefinitions != NULL;
}

void class_method_deinit(struct class_method *method) {
    buffer_deinit(&method->name);
    buffer_deinit(&method->descriptor);
    buffer_deinit(&method->lines);
}

/* No read of the class's memory may move across it. */
static jint read_redefinitions(const struct class_walk *walk) {
    atomic_thread_fence(memory_order_acquire);
    jint count = (*walk->jni)->GetIntField(walk->jni, walk->class, walk->layout->redefinitions);
    atomic_thread_fence(memory_order_acquire);
    return count;
}

bool class_walk_is_current(const struct class_walk *walk) {
    return read_redefinitions(walk) == walk->redefinitions;
}

struct class_walk class_walk_begin(const struct class_layout *layout, JNIEnv *jni, jclass class, uintptr_t klass) {
    struct class_walk walk = {.layout = layout, .jni = jni, .class = class};
    do {
        walk.redefinitions = read_redefinitions(&walk);
        walk.methods = (uintptr_t)vm_read(klass, layout->methods);
    } while (!class_walk_is_current(&walk));
    return walk;
}

static uintptr_t read_element(uintptr_t array, intptr_t index) {
    return ((const volatile uintptr_t *)array)[index];
}

static void copy_symbol(struct buffer *out, const struct class_layout *layout, uintptr_t symbol) {
    buffer_clear(out);
    buffer_append(out, (const void *)(symbol + layout->symbol_body.offset),
                  (uint16_t)vm_read(symbol, layout->symbol_length));
}

/* The bytecodes follow the ConstMethod, the line table follows them, and a pool's entries follow the ConstantPool. */
static bool read_const_method(const struct class_walk *walk, uintptr_t address, struct class_method *method) {
    const struct class_layout *layout = walk->layout;
    uintptr_t end = address + (uintptr_t)vm_read(address, layout->words) * sizeof(void *);
    uintptr_t entries = (uintptr_t)vm_read(address, layout->pool) + layout->pool_size;
    uint16_t name_index = (uint16_t)vm_read(address, layout->name_index);
    uint16_t descriptor_index = (uint16_t)vm_read(address, layout->descriptor_index);
    bool has_lines = vm_read(address, layout->flags) & layout->has_lines;
    method->bytecodes = address + layout->const_method_size;
    method->size = (uint16_t)vm_read(address, layout->code_size);
    if (!class_walk_is_current(walk))
        return false;

    uintptr_t name = read_element(entries, name_index);
    uintptr_t descriptor = read_element(entries, descriptor_index);
    uintptr_t table = method->bytecodes + method->size;
    buffer_clear(&method->lines);
    if (has_lines && table < end)
        line_table_decode(&method->lines, cursor_over((const void *)table, end - table), layout->excluded,
                          method->size);
    if (!class_walk_is_current(walk))
        return false;

    copy_symbol(&method->name, layout, name);
    copy_symbol(&method->descriptor, layout, descriptor);
    return true;
}

bool class_walk_next(struct class_walk *walk, struct class_method *method) {
    const struct class_layout *layout = walk->layout;
    intptr_t count = vm_read(walk->methods, layout->array_length);
    if (walk->next >= count || !class_walk_is_current(walk))
        return false;

    method->address = read_element(walk->methods + layout->array_elements.offset, walk->next);
    walk->next++;
    if (!class_walk_is_current(walk))
        return false;

    uintptr_t const_method = (uintptr_t)vm_read(method->address, layout->const_method);
    if (!class_walk_is_current(walk))
        return false;

    return read_const_method(walk, const_method, method);
}

uintptr_t class_walk_find(struct class_walk *walk, const char *name, const char *descriptor) {
    AUTO(class_method) struct class_method method = {0};
    while (class_walk_next(walk, &method))
        if (!strcmp(buffer_text(&method.name), name) && !strcmp(buffer_text(&method.descriptor), descriptor))
            return method.address;
    return 0;
}
