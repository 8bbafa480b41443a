/* Builds the sidecar's class and method records.
 *
 * Names are written as the JVM spells them. Making them readable is left to the reader, outside the JVM. */
#include "agent/code/definitions.h"

#include "format/records.h"
#include "format/sidecar.h"

void definitions_deinit(struct definitions *definitions) {
    buffer_deinit(&definitions->records);
}

static uint32_t next_number(struct definitions *definitions) {
    return atomic_fetch_add_explicit(definitions->last_number, 1, memory_order_relaxed) + 1;
}

void definitions_add_class(struct definitions *definitions, struct method_class *class) {
    struct buffer *out = &definitions->records;
    size_t offset = record_begin(out, SIDECAR_CLASS, 0);
    class->number = next_number(definitions);
    buffer_append_varint(out, class->number);
    buffer_append_string(out, class->signature);
    buffer_append_string(out, class->path);
    buffer_append(out, class->smap.paths.data, class->smap.paths.size);
    record_end(out, offset, 0);
}

uint32_t definitions_add(struct definitions *definitions, struct method_class *owner, const char *name,
                         const char *descriptor) {
    if (owner->number <= definitions->last_lost)
        definitions_add_class(definitions, owner);
    struct buffer *out = &definitions->records;
    size_t offset = record_begin(out, SIDECAR_METHOD, 0);
    uint32_t number = next_number(definitions);
    buffer_append_varint(out, number);
    buffer_append_varint(out, owner->number);
    buffer_append_string(out, name);
    buffer_append_string(out, descriptor);
    record_end(out, offset, 0);
    return number;
}

uint32_t definitions_number_unknown(struct definitions *definitions) {
    struct method_class class = {.signature = "L[unknown];", .path = ""};
    if (definitions->unknown <= definitions->last_lost)
        definitions->unknown = definitions_add(definitions, &class, "method", "()V");
    return definitions->unknown;
}

void definitions_settle(struct definitions *definitions, bool is_written) {
    bool had_any = definitions->records.size || definitions->records.failed;
    if (had_any && !is_written)
        definitions_forget(definitions);
    buffer_clear(&definitions->records);
}
