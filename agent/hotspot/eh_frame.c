/* Encodes rules as .eh_frame. */
#include "agent/hotspot/eh_frame.h"

#include "format/records.h"

enum { WORD = 8 };

/* DWARF's call frame instructions and operations. */
enum {
    NOTHING = 0,
    ADVANCE_4 = 0x04,
    SAME_VALUE = 0x08,
    DEF_CFA = 0x0c,
    DEF_CFA_OFFSET = 0x0e,
    DEF_CFA_EXPRESSION = 0x0f,
    EXPRESSION = 0x10
};
enum { ADVANCE = 0x40, OFFSET = 0x80, RESTORE = 0xc0, OP_DEREF = 0x06, OP_BREG = 0x70 };

/* From the frame pointer, the caller's stack pointer is at -8, the return address at 8, and the caller's own at 0. */
static void append_interpreter_rule(struct buffer *out, const struct rules_processor *processor) {
    uint8_t from_fp = OP_BREG + processor->dwarf_fp;
    BUFFER_APPEND(out, uint8_t, DEF_CFA_EXPRESSION, 3, from_fp, 0x78, OP_DEREF);
    BUFFER_APPEND(out, uint8_t, EXPRESSION, processor->dwarf_link, 2, from_fp, WORD);
    BUFFER_APPEND(out, uint8_t, EXPRESSION, processor->dwarf_fp, 2, from_fp, 0);
}

/* Where a call pushes the return address, it stays in one place. Otherwise it moves with the frame pointer. */
static void append_saving(struct buffer *out, const struct rules_processor *processor, bool is_saved) {
    if (is_saved)
        BUFFER_APPEND(out, uint8_t, OFFSET | processor->dwarf_fp, 2);
    else
        buffer_append_byte(out, RESTORE | processor->dwarf_fp);
    if (processor->call_size)
        return;
    if (is_saved)
        BUFFER_APPEND(out, uint8_t, OFFSET | processor->dwarf_link, 1);
    else
        buffer_append_byte(out, RESTORE | processor->dwarf_link);
}

static void append_rule(struct buffer *out, const struct rules_processor *processor, const struct rule_row *before,
                        const struct rule_row *row) {
    if (row->rule == SIDECAR_RULE_INTERPRETER) {
        append_interpreter_rule(out, processor);
        return;
    }
    bool uses_fp = row->rule == SIDECAR_RULE_FRAME_POINTER;
    if (uses_fp || before->rule == SIDECAR_RULE_FRAME_POINTER)
        BUFFER_APPEND(out, uint8_t, DEF_CFA, uses_fp ? processor->dwarf_fp : processor->dwarf_sp);
    else
        buffer_append_byte(out, DEF_CFA_OFFSET);
    buffer_append_varint(out, uses_fp ? 2 * WORD : row->size);
    if ((row->rule == SIDECAR_RULE_STACK) != (before->rule == SIDECAR_RULE_STACK))
        append_saving(out, processor, row->rule != SIDECAR_RULE_STACK);
}

static void append_rows(struct buffer *out, const struct eh_frame_code *code, bool has_optional) {
    const struct buffer *rows = code->rows;
    struct rule_row before = {0, code->processor->call_size, SIDECAR_RULE_STACK, false};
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
        append_rule(out, code->processor, &before, row);
        before = *row;
    }
}

enum { CIE_SIZE = 24, HEADER_SIZE = 20, HEADER_START = 0x3b031b01 /* version 1, and the encodings of what follows */ };

/* What holds at the entry. */
static void append_common_entry(struct buffer *out, const struct rules_processor *processor) {
    BUFFER_APPEND(out, uint32_t, CIE_SIZE - 4, 0);
    BUFFER_APPEND(out, uint8_t, 1, 'z', 'R', 0, 1, 0x78, processor->dwarf_link, 1, 0x1b);
    BUFFER_APPEND(out, uint8_t, DEF_CFA, processor->dwarf_sp, (uint8_t)processor->call_size);
    if (processor->call_size)
        BUFFER_APPEND(out, uint8_t, OFFSET | processor->dwarf_link, 1, NOTHING, NOTHING);
    else
        BUFFER_APPEND(out, uint8_t, SAME_VALUE, processor->dwarf_link, SAME_VALUE, processor->dwarf_fp);
}

/* .eh_frame, then .eh_frame_hdr, as they would lie after the code once that is padded to 8 bytes. */
static void append_tables(struct buffer *out, const struct eh_frame_code *code, bool has_optional) {
    int32_t padded = (int32_t)((code->size + 7) & ~7ULL);
    size_t start = out->size;
    append_common_entry(out, code->processor);
    BUFFER_APPEND(out, int32_t, 0, CIE_SIZE + 4, -(padded + CIE_SIZE + 8), (int32_t)code->size);
    buffer_append_byte(out, 0);
    append_rows(out, code, has_optional);
    buffer_append(out, &(uint32_t){0}, -(out->size - start) % 4);
    buffer_patch(out, start + CIE_SIZE, &(uint32_t){(uint32_t)(out->size - start - CIE_SIZE - 4)}, 4);
    BUFFER_APPEND(out, uint32_t, 0);
    int32_t section = (int32_t)(out->size - start);
    BUFFER_APPEND(out, int32_t, HEADER_START, -(section + 4), 1, -(padded + section), CIE_SIZE - section);
}

/* Appends the tables with all rows, or else without the optional ones. False if neither fits. */
static bool append_tables_within(struct buffer *out, const struct eh_frame_code *code) {
    size_t start = out->size;
    append_tables(out, code, true);
    if (out->size - start > code->room) {
        out->size = start;
        append_tables(out, code, false);
    }
    if (out->size - start > code->room)
        out->size = start;
    return out->size > start;
}

/* The third row is the body's: it follows those of the entry and of the push. */
static bool keeps_frame_pointer(const struct buffer *rows) {
    const struct rule_row *row = (const struct rule_row *)rows->data;
    return rows->size / sizeof *row >= 3 && row[2].rule == SIDECAR_RULE_FRAME_POINTER;
}

void eh_frame_append_record(struct buffer *out, const struct eh_frame_code *code, uint64_t date) {
    if (!code->rows->size)
        return;
    size_t offset = record_begin(out, JIT_CODE_UNWINDING_INFO, date);
    size_t fields = out->size;
    struct jitdump_unwinding_info info = {0, HEADER_SIZE, 0};
    buffer_append(out, &info, sizeof info);
    size_t start = out->size;
    if (append_tables_within(out, code)) {
        info.mapped_size = out->size - start;
    } else if (code->processor == &rules_x86_64 && keeps_frame_pointer(code->rows)) {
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
