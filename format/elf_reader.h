/* Reads what a profiler needs from an ELF file. */
#pragma once

#include <gelf.h>

#include "format/perf_records.h"
#include "format/symbols.h"

/* A zeroed struct is closed. */
struct elf_file {
    Elf *elf;
    struct build_id build_id;
    uint64_t inode;
};

/* Both are false if it cannot be read or is no ELF file. The descriptor may be -1, and may be closed afterwards; the
 * bytes are borrowed. */
bool elf_file_init(struct elf_file *file, int fd);
bool elf_file_init_bytes(struct elf_file *file, void *bytes, size_t size);
void elf_file_deinit(struct elf_file *file);

/* Adds the code symbols of SHT_SYMTAB or SHT_DYNSYM; their names last as long as the file. False if there are none. */
bool elf_file_add_symbols(const struct elf_file *file, uint32_t table_type, struct symbols *symbols);

/* The address that the file's own tables use for the code at this offset in it. */
bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address);

/* All of the file; empty if it is closed. */
struct cursor elf_file_bytes(const struct elf_file *file);

/* The name in .gnu_debuglink, or NULL. */
const char *elf_file_debug_link(const struct elf_file *file);

/* Finds the build id among ELF notes, as /sys/kernel/notes holds them. */
struct build_id elf_build_id_in_notes(struct cursor notes);
