/* The sections that are not loaded come last in the file. Those that stay move up, and the others become inactive. */
#include "format/elf_strip.h"

#include <elf.h>

#include "base/cleanup.h"

static struct cursor part_of(struct cursor file, uint64_t offset, uint64_t size) {
    cursor_take(&file, offset);
    return cursor_split(&file, size);
}

/* 0 if the program headers cannot be read. */
static uint64_t find_end_of_segments(struct cursor file, const Elf64_Ehdr *header) {
    struct cursor table = part_of(file, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
    uint64_t end = 0;
    while (cursor_left(&table)) {
        Elf64_Phdr segment;
        cursor_read(&table, &segment, sizeof segment);
        if (part_of(file, segment.p_offset, segment.p_filesz).overrun)
            return 0;
        if (end < segment.p_offset + segment.p_filesz)
            end = segment.p_offset + segment.p_filesz;
    }
    return end;
}

static uint64_t append_aligned(struct buffer *out, const void *data, size_t size) {
    buffer_append(out, (uint8_t[8]){0}, -out->size % 8);
    uint64_t offset = out->size;
    buffer_append(out, data, size);
    return offset;
}

static bool append_stripped(struct buffer *out, struct cursor file) {
    Elf64_Ehdr header;
    cursor_read(&(struct cursor){file.at, file.end, false}, &header, sizeof header);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    uint64_t end = find_end_of_segments(file, &header);
    struct cursor table = part_of(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    if (end < sizeof header || table.overrun)
        return false;
    buffer_append(out, file.at, end);
    AUTO(buffer) struct buffer sections = {0};
    while (cursor_left(&table)) {
        Elf64_Shdr section;
        cursor_read(&table, &section, sizeof section);
        bool is_loaded = section.sh_flags & SHF_ALLOC;
        if (!is_loaded && (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_STRTAB)) {
            struct cursor contents = part_of(file, section.sh_offset, section.sh_size);
            if (contents.overrun)
                return false;
            section.sh_offset = append_aligned(out, contents.at, section.sh_size);
        } else if (!is_loaded) {
            section = (Elf64_Shdr){.sh_type = SHT_NULL};
        }
        buffer_append(&sections, &section, sizeof section);
    }
    header.e_shoff = append_aligned(out, sections.data, sections.size);
    buffer_patch(out, 0, &header, sizeof header);
    return !sections.failed;
}

void elf_strip_debug(struct buffer *out, struct cursor file) {
    if (append_stripped(out, file))
        return;
    buffer_clear(out);
    buffer_append(out, file.at, cursor_left(&file));
}
