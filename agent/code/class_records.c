/* The class's own names come from JVMTI, and its methods from HotSpot's structures. */
#include "agent/code/class_records.h"

#include "format/records.h"
#include "format/sidecar.h"

void class_records_deinit(struct class_records *records) {
    definitions_deinit(&records->definitions);
    buffer_deinit(&records->entries);
    buffer_deinit(&records->vacated);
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

static void append_vacated(struct class_records *records, uint64_t date) {
    const struct class_method *method = &records->method;
    struct buffer *out = &records->vacated;
    if (!out->size)
        record_begin(out, SIDECAR_VACATED, date);
    buffer_append_varint(out, method->address);
    buffer_append_varint(out, 1);
    buffer_append_varint(out, method->bytecodes);
    buffer_append_varint(out, method->size);
}

/* The walk is at its first method. */
static void append_methods(struct class_records *records, struct class_walk *walk, struct method_class *owner,
                           struct period doubt) {
    bool has_doubt = doubt.from < doubt.until;
    record_begin(&records->entries, SIDECAR_METHODS, doubt.until);
    do {
        append_entry(records, owner);
        if (has_doubt)
            append_vacated(records, doubt.from);
    } while (class_walk_next(walk, &records->method));
    record_end(&records->entries, 0, 0);
    if (has_doubt)
        record_end(&records->vacated, 0, 0);
}

bool class_records_build(struct class_records *records, struct class_walk *walk, jvmtiEnv *jvmti, bool reads_smap,
                         struct period doubt) {
    definitions_settle(&records->definitions, false);
    buffer_clear(&records->entries);
    buffer_clear(&records->vacated);
    records->first_date = doubt.from;
    if (!class_walk_next(walk, &records->method))
        return true;
    struct method_class *owner = NULL;
    if (method_class_ask(&records->strings, jvmti, walk->class, reads_smap))
        owner = method_class_create(&records->strings);
    else if (!records->strings.failed)
        return false;
    if (!owner) {
        records->entries.failed = true;
        return true;
    }
    append_methods(records, walk, owner, doubt);
    method_class_destroy(owner);
    return true;
}
