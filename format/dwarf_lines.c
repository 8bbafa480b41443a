/* DWARF 4, sections 6.2 and 7.5. */
#include "format/dwarf_lines.h"

#include <dwarf.h>

enum { VERSION = 4, LINE_BASE = -5, LINE_RANGE = 14, OPCODE_BASE = 13 };

void dwarf_lines_deinit(struct dwarf_lines *lines) {
    pool_deinit(&lines->files);
    buffer_deinit(&lines->program);
}

void dwarf_sections_deinit(struct dwarf_sections *sections) {
    buffer_deinit(&sections->line);
    buffer_deinit(&sections->info);
    buffer_deinit(&sections->abbrev);
}

uint32_t dwarf_lines_file(struct dwarf_lines *lines, const char *path) {
    return pool_add_text(&lines->files, *path ? path : "?") + 1; /* an empty name would end the list */
}

static void append_signed(struct buffer *out, int64_t value) {
    for (; value < -64 || value > 63; value >>= 7)
        buffer_append_byte(out, (uint8_t)(value | 0x80));
    buffer_append_byte(out, (uint8_t)(value & 0x7f));
}

static void advance(struct dwarf_lines *lines, uint64_t address) {
    buffer_append_byte(&lines->program, DW_LNS_advance_pc);
    buffer_append_varint(&lines->program, address - lines->address);
    lines->address = address;
}

void dwarf_lines_add(struct dwarf_lines *lines, uint64_t address, uint32_t file, uint32_t line) {
    struct buffer *out = &lines->program;
    if (address < lines->address)
        return;
    if (!lines->is_in_sequence) {
        BUFFER_APPEND(out, uint8_t, 0, 1 + sizeof address, DW_LNE_set_address);
        buffer_append(out, &address, sizeof address);
        lines->address = address;
        lines->file = lines->line = 1;
        lines->is_in_sequence = true;
    }
    if (file != lines->file) {
        buffer_append_byte(out, DW_LNS_set_file);
        buffer_append_varint(out, lines->file = file);
    }
    advance(lines, address);
    buffer_append_byte(out, DW_LNS_advance_line);
    append_signed(out, (int64_t)line - lines->line);
    lines->line = line;
    buffer_append_byte(out, DW_LNS_copy);
}

void dwarf_lines_end(struct dwarf_lines *lines, uint64_t address) {
    if (!lines->is_in_sequence || address < lines->address)
        return;
    advance(lines, address);
    BUFFER_APPEND(&lines->program, uint8_t, 0, 1, DW_LNE_end_sequence);
    lines->is_in_sequence = false;
}

/* Sets the length field at the offset to the number of bytes after it. */
static void patch_length(struct buffer *out, size_t offset) {
    buffer_patch(out, offset, &(uint32_t){(uint32_t)(out->size - offset - sizeof(uint32_t))}, sizeof(uint32_t));
}

static void write_line_section(const struct dwarf_lines *lines, struct buffer *out) {
    BUFFER_APPEND(out, uint32_t, 0);
    BUFFER_APPEND(out, uint16_t, VERSION);
    size_t header_length = out->size;
    BUFFER_APPEND(out, uint32_t, 0);
    BUFFER_APPEND(out, uint8_t, 1, 1, true, (uint8_t)LINE_BASE, LINE_RANGE, OPCODE_BASE);
    BUFFER_APPEND(out, uint8_t, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1); /* how many operands each standard opcode takes */
    buffer_append_byte(out, 0);                                      /* no folders */
    vector_for_each (file, &lines->files.entries) {
        buffer_append_string(out, file->data);
        BUFFER_APPEND(out, uint8_t, 0, 0, 0); /* folder, time, size */
    }
    buffer_append_byte(out, 0);
    patch_length(out, header_length);
    buffer_append(out, lines->program.data, lines->program.size);
    patch_length(out, 0);
}

void dwarf_lines_finish(const struct dwarf_lines *lines, uint64_t start, uint64_t end,
                        struct dwarf_sections *sections) {
    *sections = (struct dwarf_sections){0};
    write_line_section(lines, &sections->line);
    BUFFER_APPEND(&sections->abbrev, uint8_t, 1, DW_TAG_compile_unit, DW_CHILDREN_no, DW_AT_stmt_list,
                  DW_FORM_sec_offset, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_addr, 0, 0, 0);
    struct buffer *info = &sections->info;
    BUFFER_APPEND(info, uint32_t, 0);
    BUFFER_APPEND(info, uint16_t, VERSION);
    BUFFER_APPEND(info, uint32_t, 0);              /* where the abbreviations are */
    BUFFER_APPEND(info, uint8_t, sizeof start, 1); /* the size of an address, then the unit's abbreviation */
    BUFFER_APPEND(info, uint32_t, 0);
    BUFFER_APPEND(info, uint64_t, start, end);
    patch_length(info, 0);
    must_succeed(!lines->program.failed && !sections->line.failed && !info->failed && !sections->abbrev.failed);
}
