/* It is framed like a jitdump. Payloads are unsigned LEB128 numbers and terminated strings. */
#include "format/names_file.h"

const struct record_format names_format = {"names file", 0x4a564d6e /* "JVMn" */, 1};

void names_append_header(struct buffer *out) {
    struct jitdump_header header = {
        .magic = names_format.magic, .version = names_format.newest_version, .total_size = sizeof header};
    buffer_append(out, &header, sizeof header);
}

size_t names_begin_table(struct buffer *out, struct names_key key) {
    size_t offset = record_begin(out, NAMES_TABLE, 0);
    buffer_append_varint(out, key.kind);
    buffer_append_varint(out, key.number);
    buffer_append_string(out, key.text);
    return offset;
}

void names_append_range(struct buffer *out, uint64_t *end, struct names_range range) {
    buffer_append_varint(out, range.start - *end);
    buffer_append_varint(out, range.size);
    buffer_append_string(out, range.name);
    *end = range.start + range.size;
}

void names_append_block(struct buffer *out, const struct names_block *block) {
    size_t offset = record_begin(out, NAMES_BLOCK, 0);
    buffer_append_varint(out, block->number);
    buffer_append_string(out, block->name);
    buffer_append_string(out, block->full_name);
    buffer_append_string(out, block->file);
    buffer_append_varint(out, block->line_count);
    for (size_t i = 0; i < block->line_count; i++)
        buffer_append_varint(out, block->lines[i]);
    buffer_append_varint(out, block->is_elsewhere);
    record_end(out, offset, 0);
}

void names_append_fact(struct buffer *out, const char *name, const char *value) {
    size_t offset = record_begin(out, NAMES_FACT, 0);
    buffer_append_string(out, name);
    buffer_append_string(out, value);
    record_end(out, offset, 0);
}

bool names_read_key(struct cursor *payload, struct names_key *key) {
    key->kind = cursor_varint(payload);
    key->number = cursor_varint(payload);
    key->text = cursor_string(payload);
    return !payload->overrun;
}

bool names_read_range(struct cursor *payload, uint64_t *end, struct names_range *range) {
    range->start = *end + cursor_varint(payload);
    range->size = cursor_varint(payload);
    range->name = cursor_string(payload);
    bool is_in_order = range->start >= *end && range->start + range->size > range->start;
    *end = range->start + range->size;
    return is_in_order && !payload->overrun;
}

bool names_read_block(struct cursor payload, struct names_block *block) {
    block->number = cursor_varint(&payload);
    block->name = cursor_string(&payload);
    block->full_name = cursor_string(&payload);
    block->file = cursor_string(&payload);
    block->line_count = cursor_varint(&payload);
    if (block->line_count > STAND_IN_LINES)
        return false;
    for (size_t i = 0; i < block->line_count; i++)
        block->lines[i] = (uint32_t)cursor_varint(&payload);
    block->is_elsewhere = cursor_varint(&payload);
    return !payload.overrun;
}
