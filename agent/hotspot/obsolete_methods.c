/* HotSpot frees a replaced method once no thread is running it. Before JDK 22 and some late updates (JDK-8313816), it
 * leaves the method's id pointing to that memory, and JVMTI crashes on the id. Another thread can leave a method at any
 * time after its stack was taken, so no check before a call could be enough. An id of a current method is safe, because
 * a redefinition points it to the new version.
 *
 * All is read through the kernel, since it may be freed meanwhile. It counts only if the class's table of ids still
 * leads back to the id afterwards. */
#include "agent/hotspot/obsolete_methods.h"

#include "agent/hotspot/line_table.h"
#include "base/cleanup.h"

enum { FIRST_RELEASE_WITHOUT_FAULT = 22, MOST_SIBLINGS_TRIED = 16, LARGEST_METHOD = 1 << 20 };

void obsolete_methods_init(struct obsolete_methods *methods, const struct vm *vm) {
    *methods = (struct obsolete_methods){0};
    if (vm->release >= FIRST_RELEASE_WITHOUT_FAULT || !class_layout_init(&methods->layout, vm))
        return;
    methods->slot = vm_find_field(vm, "ConstMethod", "_method_idnum");
    methods->holder = vm_find_field(vm, "ConstantPool", "_pool_holder");
    methods->table = vm_find_field(vm, "InstanceKlass", "_methods_jmethod_ids");
    methods->current_pool = vm_find_field(vm, "InstanceKlass", "_constants");
    methods->are_unsafe =
        methods->slot.size && methods->holder.size && methods->table.size && methods->current_pool.size;
}

void obsolete_method_deinit(struct obsolete_method *method) {
    buffer_deinit(&method->name);
    buffer_deinit(&method->descriptor);
    buffer_deinit(&method->code);
    buffer_deinit(&method->lines);
}

/* An unsigned field, on a little-endian processor. 0 if it cannot be read. */
static uintptr_t peek(int memory, uintptr_t object, struct vm_field field) {
    uintptr_t value = 0;
    return object && vm_read_memory(memory, object + field.offset, &value, field.size) ? value : 0;
}

static uintptr_t peek_word(int memory, uintptr_t array, size_t index) {
    return peek(memory, array, (struct vm_field){index * sizeof(void *), sizeof(void *)});
}

/* Where an id leads. It has no padding. */
struct path {
    uintptr_t const_method, pool, klass;
};

/* The table's first word is its length. */
static uintptr_t id_in_slot(const struct obsolete_methods *methods, int memory, uintptr_t klass, size_t slot) {
    uintptr_t table = peek(memory, klass, methods->table);
    return slot < peek_word(memory, table, 0) ? peek_word(memory, table, slot + 1) : 0;
}

static enum method_version follow(const struct obsolete_methods *methods, int memory, uintptr_t id, struct path *path) {
    path->const_method = peek(memory, peek_word(memory, id, 0), methods->layout.const_method);
    path->pool = peek(memory, path->const_method, methods->layout.pool);
    path->klass = peek(memory, path->pool, methods->holder);
    if (!path->klass || id_in_slot(methods, memory, path->klass, peek(memory, path->const_method, methods->slot)) != id)
        return METHOD_UNKNOWN;
    return peek(memory, path->klass, methods->current_pool) == path->pool ? METHOD_CURRENT : METHOD_OBSOLETE;
}

/* The current methods have the first slots. */
static jmethodID find_sibling(const struct obsolete_methods *methods, int memory, uintptr_t klass) {
    for (size_t slot = 0; slot < MOST_SIBLINGS_TRIED; slot++) {
        uintptr_t id = id_in_slot(methods, memory, klass, slot);
        struct path path;
        if (follow(methods, memory, id, &path) == METHOD_CURRENT && path.klass == klass)
            return (jmethodID)id;
    }
    return NULL;
}

static bool copy_bytes(struct buffer *out, int memory, uintptr_t address, size_t size) {
    if (size > LARGEST_METHOD || !buffer_reserve(out, size + 1) || !vm_read_memory(memory, address, out->data, size))
        return false;
    out->size = size;
    return true;
}

/* A pool's entries follow the ConstantPool. */
static bool copy_symbol(struct buffer *out, const struct class_layout *layout, int memory, const struct path *path,
                        struct vm_field index) {
    uintptr_t symbol = peek_word(memory, path->pool + layout->pool_size, peek(memory, path->const_method, index));
    size_t length = peek(memory, symbol, layout->symbol_length);
    return length && copy_bytes(out, memory, symbol + layout->symbol_body.offset, length);
}

/* The bytecodes follow the ConstMethod, and the line table follows them. */
static bool copy_code(struct obsolete_method *method, const struct class_layout *layout, int memory,
                      uintptr_t address) {
    size_t size = peek(memory, address, layout->words) * sizeof(void *) - layout->const_method_size;
    uint16_t code_size = (uint16_t)peek(memory, address, layout->code_size);
    if (code_size > size || !copy_bytes(&method->code, memory, address + layout->const_method_size, size))
        return false;
    if (peek(memory, address, layout->flags) & (uintptr_t)layout->has_lines)
        line_table_decode(&method->lines, cursor_over(method->code.data + code_size, size - code_size),
                          layout->excluded, code_size);
    method->code.size = code_size;
    return true;
}

enum method_version obsolete_methods_read(const struct obsolete_methods *methods, int memory, jmethodID id,
                                          struct obsolete_method *method) {
    const struct class_layout *layout = &methods->layout;
    struct path path, later;
    enum method_version version = follow(methods, memory, (uintptr_t)id, &path);
    if (version != METHOD_OBSOLETE)
        return version;
    method->sibling = find_sibling(methods, memory, path.klass);
    if (!method->sibling || !copy_code(method, layout, memory, path.const_method))
        return METHOD_UNKNOWN;
    if (!copy_symbol(&method->name, layout, memory, &path, layout->name_index))
        return METHOD_UNKNOWN;
    if (!copy_symbol(&method->descriptor, layout, memory, &path, layout->descriptor_index))
        return METHOD_UNKNOWN;
    version = follow(methods, memory, (uintptr_t)id, &later);
    return version != METHOD_OBSOLETE || !memcmp(&path, &later, sizeof path) ? version : METHOD_UNKNOWN;
}
