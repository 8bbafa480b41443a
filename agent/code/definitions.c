/* Builds the sidecar's class and method records.
 *
 * Names are written as the JVM spells them. Making them readable is left to the reader, outside the JVM. */
#include "agent/code/definitions.h"

#include "format/records.h"
#include "format/sidecar.h"

void definitions_deinit(struct definitions *definitions) {
    buffer_deinit(&definitions->records);
}

static void add_class(struct definitions *definitions, struct method_class *class) {
    struct buffer *out = &definitions->records;
    size_t offset = record_begin(out, SIDECAR_CLASS, 0);
    definitions->last_number++;
    class->number = definitions->last_number;
    buffer_append_varint(out, class->number);
    buffer_append_string(out, class->signature);
    buffer_append_string(out, class->path);
    buffer_append(out, class->smap.paths.data, class->smap.paths.size);
    record_end(out, offset, 0);
}

uint32_t definitions_add_method(struct definitions *definitions, struct method *method) {
    if (method->owner->number <= definitions->last_lost)
        add_class(definitions, method->owner);
    struct buffer *out = &definitions->records;
    size_t offset = record_begin(out, SIDECAR_METHOD, 0);
    definitions->last_number++;
    method->number = definitions->last_number;
    buffer_append_varint(out, method->number);
    buffer_append_varint(out, method->owner->number);
    buffer_append_string(out, method->name);
    buffer_append_string(out, method_descriptor(method));
    record_end(out, offset, 0);
    return method->number;
}
