/* The class's own names come from JVMTI, and its methods from HotSpot's structures. */
#include "agent/code/class_records.h"

#include "format/records.h"
#include "format/sidecar.h"

void class_records_deinit(struct class_records *records) {
    definitions_deinit(&records->definitions);
    buffer_deinit(&records->entries);
    buffer_deinit(&records->strings);
    class_method_deinit(&records->method);
}

static void append_entry(struct class_records *records, struct method_class *owner) {
    struct class_method *method = &records->method;
    struct buffer *out = &records->entries;
    const char *name = buffer_text(&method->name);
    const char *descriptor = buffer_text(&method->descriptor);
    if (method->name.failed || method->descriptor.failed) {
        out->failed = true;
        return;
    }
    uint32_t number = definitions_add(&records->definitions, owner, name, descriptor);
    buffer_append_varint(out, number);
    buffer_append_varint(out, method->address);
    buffer_append_varint(out, method->bytecodes);
    buffer_append_varint(out, method->size);
    const struct method_line *lines = (const struct method_line *)method->lines.data;
    size_t count = method->lines.size / sizeof *lines;
    buffer_append_varint(out, count);
    for (size_t i = 0; i < count; i++) {
        buffer_append_varint(out, lines[i].start);
        method_class_append_position(out, owner, method_class_position(owner, lines[i].line));
    }
}

bool class_records_build(struct class_records *records, struct class_walk *walk, jvmtiEnv *jvmti, bool reads_smap,
                         uint64_t date) {
    definitions_settle(&records->definitions, false);
    buffer_clear(&records->entries);
    if (!class_walk_next(walk, &records->method))
        return true;
    if (!method_class_ask(&records->strings, jvmti, walk->class, reads_smap))
        return false;
    struct method_class *owner = method_class_create(&records->strings);
    if (!owner)
        return false;
    size_t offset = record_begin(&records->entries, SIDECAR_METHODS, date);
    do
        append_entry(records, owner);
    while (class_walk_next(walk, &records->method));
    record_end(&records->entries, offset, 0);
    method_class_destroy(owner);
    return true;
}
