/* Builds the three DWARF 4 sections that give addr2line, objdump and perf a line table. */
#pragma once

#include "base/pool.h"

/* A zeroed struct has no rows. */
struct dwarf_lines {
    struct pool files;
    struct buffer program;
    uint64_t address;
    uint32_t file, line;
    bool is_in_sequence;
};

struct dwarf_sections {
    struct buffer line, info, abbrev;
};

void dwarf_lines_deinit(struct dwarf_lines *lines);
void dwarf_sections_deinit(struct dwarf_sections *sections);

/* The file's number, for dwarf_lines_add. */
uint32_t dwarf_lines_file(struct dwarf_lines *lines, const char *path);

/* The row holds until the next one. A row with a lower address than the one before is dropped. */
void dwarf_lines_add(struct dwarf_lines *lines, uint64_t address, uint32_t file, uint32_t line);

/* No line holds from this address until the next row. */
void dwarf_lines_end(struct dwarf_lines *lines, uint64_t address);

/* One compilation unit, which covers the addresses from `start` up to `end`. */
void dwarf_lines_finish(const struct dwarf_lines *lines, uint64_t start, uint64_t end, struct dwarf_sections *sections);
