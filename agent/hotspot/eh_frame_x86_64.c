/* Encodes rules as .eh_frame for x86-64. */
#include "agent/hotspot/eh_frame.h"

#include "format/records.h"

enum { WORD = 8 };

/* DWARF's call frame instructions and operations, and its numbers for the registers. */
enum { ADVANCE_4 = 0x04, DEF_CFA = 0x0c, DEF_CFA_OFFSET = 0x0e, DEF_CFA_EXPRESSION = 0x0f, EXPRESSION = 0x10 };
enum {
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
    OP_DEREF = 0x06,
    OP_BREG = 0x70,
    RBP = 6,
    RSP = 7,
    RETURN_ADDRESS = 16
};

static void append_rule(struct buffer *out, const struct rule_row *before, const struct rule_row *row) {
    if (row->rule == SIDECAR_RULE_INTERPRETER) {
        /* The caller's stack pointer is at rbp - 8, the return address at rbp + 8, and the caller's rbp at rbp. */
        BUFFER_APPEND(out, uint8_t, DEF_CFA_EXPRESSION, 3, OP_BREG + RBP, 0x78, OP_DEREF);
        BUFFER_APPEND(out, uint8_t, EXPRESSION, RETURN_ADDRESS, 2, OP_BREG + RBP, WORD, EXPRESSION, RBP, 2,
                      OP_BREG + RBP, 0);
        return;
    }
    bool uses_rbp = row->rule == SIDECAR_RULE_FRAME_POINTER;
    if (uses_rbp || before->rule == SIDECAR_RULE_FRAME_POINTER)
        BUFFER_APPEND(out, uint8_t, DEF_CFA, uses_rbp ? RBP : RSP);
    else
        buffer_append_byte(out, DEF_CFA_OFFSET);
    buffer_append_varint(out, uses_rbp ? 2 * WORD : row->size);
    if (row->rule == SIDECAR_RULE_STACK && before->rule != SIDECAR_RULE_STACK)
        buffer_append_byte(out, RESTORE | RBP);
    else if (row->rule != SIDECAR_RULE_STACK && before->rule == SIDECAR_RULE_STACK)
        BUFFER_APPEND(out, uint8_t, OFFSET | RBP, 2);
}

static void append_rows(struct buffer *out, const struct buffer *rows, bool has_optional) {
    struct rule_row before = {0, WORD, SIDECAR_RULE_STACK, false};
    for (size_t i = 0; i < rows->size / sizeof before; i++) {
        const struct rule_row *row = (const struct rule_row *)rows->data + i;
        if ((row->is_optional && !has_optional) || (row->rule == before.rule && row->size == before.size))
            continue;
        uint32_t distance = row->offset - before.offset;
        if (distance < ADVANCE) {
            buffer_append_byte(out, (uint8_t)(ADVANCE | distance));
        } else {
            buffer_append_byte(out, ADVANCE_4);
            buffer_append(out, &distance, sizeof distance);
        }
        append_rule(out, &before, row);
        before = *row;
    }
}

enum { CIE_SIZE = 24, HEADER_SIZE = 20, HEADER_START = 0x3b031b01 /* version 1, and the encodings of what follows */ };

/* .eh_frame, then .eh_frame_hdr, as they would lie after the code once that is padded to 8 bytes. */
static void append_tables(struct buffer *out, const struct buffer *rows, uint64_t size, bool has_optional) {
    int32_t code = (int32_t)((size + 7) & ~7ULL);
    size_t start = out->size;
    BUFFER_APPEND(out, uint32_t, CIE_SIZE - 4, 0);
    BUFFER_APPEND(out, uint8_t, 1, 'z', 'R', 0, 1, 0x78, RETURN_ADDRESS, 1, 0x1b, DEF_CFA, RSP, WORD,
                  OFFSET | RETURN_ADDRESS, 1, 0, 0);
    BUFFER_APPEND(out, int32_t, 0, CIE_SIZE + 4, -(code + CIE_SIZE + 8), (int32_t)size);
    buffer_append_byte(out, 0);
    append_rows(out, rows, has_optional);
    buffer_append(out, &(uint32_t){0}, -(out->size - start) % 4);
    buffer_patch(out, start + CIE_SIZE, &(uint32_t){(uint32_t)(out->size - start - CIE_SIZE - 4)}, 4);
    BUFFER_APPEND(out, uint32_t, 0);
    int32_t section = (int32_t)(out->size - start);
    BUFFER_APPEND(out, int32_t, HEADER_START, -(section + 4), 1, -(code + section), CIE_SIZE - section);
}

/* Appends the tables with all rows, or else without the optional ones. False if neither fits. */
static bool append_tables_within(struct buffer *out, const struct buffer *rows, uint64_t size, uint64_t room) {
    size_t start = out->size;
    append_tables(out, rows, size, true);
    if (out->size - start > room) {
        out->size = start;
        append_tables(out, rows, size, false);
    }
    if (out->size - start > room)
        out->size = start;
    return out->size > start;
}

/* The third row is the body's: it follows those of the entry and of the push. */
static bool keeps_frame_pointer(const struct buffer *rows) {
    const struct rule_row *row = (const struct rule_row *)rows->data;
    return rows->size / sizeof *row >= 3 && row[2].rule == SIDECAR_RULE_FRAME_POINTER;
}

void eh_frame_append_record(struct buffer *out, const struct buffer *rows, uint64_t size, uint64_t room,
                            uint64_t date) {
    if (!rows->size)
        return;
    size_t offset = record_begin(out, JIT_CODE_UNWINDING_INFO, date);
    size_t fields = out->size;
    struct jitdump_unwinding_info info = {0, HEADER_SIZE, 0};
    buffer_append(out, &info, sizeof info);
    size_t start = out->size;
    if (append_tables_within(out, rows, size, room)) {
        info.mapped_size = out->size - start;
    } else if (keeps_frame_pointer(rows)) {
        /* With an empty header perf follows rbp. */
        BUFFER_APPEND(out, uint32_t, HEADER_START, 0, 0, 0, 0);
    } else {
        out->size = offset;
        return;
    }
    info.unwinding_size = out->size - start;
    buffer_patch(out, fields, &info, sizeof info);
    record_end(out, offset, 0);
}
