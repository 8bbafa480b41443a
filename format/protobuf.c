/* A field is a varint of its number and type, and then its value. */
#include "format/protobuf.h"

#include <endian.h>

#include "base/memory.h"

enum { TYPE_BITS = 3, TYPE_MASK = 7 };

static void put_tag(struct buffer *out, unsigned field, enum protobuf_type type) {
    buffer_append_varint(out, field << TYPE_BITS | type);
}

void protobuf_put_number(struct buffer *out, unsigned field, uint64_t value) {
    put_tag(out, field, PROTOBUF_VARINT);
    buffer_append_varint(out, value);
}

void protobuf_put_fixed64(struct buffer *out, unsigned field, uint64_t value) {
    put_tag(out, field, PROTOBUF_FIXED64);
    BUFFER_APPEND(out, uint64_t, htole64(value));
}

void protobuf_put_bytes(struct buffer *out, unsigned field, const void *data, size_t size) {
    put_tag(out, field, PROTOBUF_BYTES);
    buffer_append_varint(out, size);
    buffer_append(out, data, size);
}

void protobuf_put_text(struct buffer *out, unsigned field, const char *text) {
    protobuf_put_bytes(out, field, text, strlen(text));
}

void protobuf_put_message(struct buffer *out, unsigned field, struct buffer *inner) {
    must_succeed(!inner->failed);
    protobuf_put_bytes(out, field, inner->data, inner->size);
    buffer_clear(inner);
}

void protobuf_put_pair(struct buffer *out, unsigned field, uint64_t first, uint64_t second) {
    put_tag(out, field, PROTOBUF_BYTES);
    size_t size_offset = out->size;
    buffer_append_byte(out, 0); /* two numbers take at most 22 bytes, so one byte holds their size */
    protobuf_put_number(out, 1, first);
    protobuf_put_number(out, 2, second);
    uint8_t size = (uint8_t)(out->size - size_offset - 1);
    buffer_patch(out, size_offset, &size, sizeof size);
}

bool protobuf_next_field(struct cursor *message, struct protobuf_field *field) {
    if (!cursor_left(message))
        return false;
    uint64_t tag = cursor_varint(message);
    *field = (struct protobuf_field){
        .number = tag >> TYPE_BITS, .type = (enum protobuf_type)(tag & TYPE_MASK), .bytes = cursor_over(NULL, 0)};
    switch (field->type) {
    case PROTOBUF_VARINT:
        field->value = cursor_varint(message);
        break;
    case PROTOBUF_FIXED64:
        field->value = le64toh(cursor_u64(message));
        break;
    case PROTOBUF_BYTES:
        field->bytes = cursor_split(message, cursor_varint(message));
        break;
    case PROTOBUF_FIXED32:
        field->value = le32toh(cursor_u32(message));
        break;
    default:
        cursor_fail(message);
    }
    if (!field->number)
        cursor_fail(message);
    return !message->overrun;
}
