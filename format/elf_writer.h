/* Writes a shared object that holds code, its symbols and a line table, for perf to read. */
#pragma once

#include <elf.h>

#include "format/dwarf_lines.h"
#include "format/perf_records.h"

/* The code's address in the file's own tables, and also its offset in the file. */
enum { ELF_WRITER_TEXT_START = 0x1000 };

/* A zeroed struct is empty. Append the code to `text`. */
struct elf_writer {
    uint16_t machine;
    struct buffer text, symbols, names;
    struct dwarf_lines lines;
};

void elf_writer_deinit(struct elf_writer *writer);
void elf_writer_add_symbol(struct elf_writer *writer, const char *name, uint64_t address, uint64_t size);

/* Writes the file, and gives the build id that it has derived from the contents. `path` is for the error. */
bool elf_writer_write(struct elf_writer *writer, int fd, const char *path, struct build_id *id, struct error *error);
