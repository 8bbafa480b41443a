/* The dynamic segment leads to the symbols, and only a hash table tells how many they are. */
#include "format/elf_rebuild.h"

#include <elf.h>

#include "base/cleanup.h"
#include "base/cursor.h"

enum { NAMES_SECTION = 1 };

struct layout {
    struct cursor file, segments;
    uint64_t bias; /* what the loader added to the file's own addresses */
};

/* Offsets in the file; 0 for what it lacks. */
struct dynamic {
    uint64_t symbols, names, names_size, hash, gnu_hash;
};

static struct cursor from_offset(struct cursor file, uint64_t offset) {
    cursor_take(&file, offset);
    return file;
}

static bool next_segment(struct cursor *segments, uint32_t type, Elf64_Phdr *segment) {
    while (cursor_read(segments, segment, sizeof *segment))
        if (segment->p_type == type)
            return true;
    return false;
}

/* glibc relocates the addresses in the dynamic segment, and musl does not. */
static uint64_t offset_of(const struct layout *layout, uint64_t address) {
    if (address >= layout->bias)
        address -= layout->bias;
    struct cursor segments = layout->segments;
    for (Elf64_Phdr segment; next_segment(&segments, PT_LOAD, &segment);)
        if (address - segment.p_vaddr < segment.p_filesz)
            return address - segment.p_vaddr + segment.p_offset;
    return 0;
}

static struct dynamic read_dynamic(const struct layout *layout) {
    struct dynamic dynamic = {0};
    struct cursor segments = layout->segments;
    Elf64_Phdr segment;
    if (!next_segment(&segments, PT_DYNAMIC, &segment))
        return dynamic;
    struct cursor entries = from_offset(layout->file, segment.p_offset);
    for (Elf64_Dyn entry; cursor_read(&entries, &entry, sizeof entry) && entry.d_tag != DT_NULL;) {
        if (entry.d_tag == DT_SYMTAB)
            dynamic.symbols = offset_of(layout, entry.d_un.d_ptr);
        else if (entry.d_tag == DT_STRTAB)
            dynamic.names = offset_of(layout, entry.d_un.d_ptr);
        else if (entry.d_tag == DT_STRSZ)
            dynamic.names_size = entry.d_un.d_val;
        else if (entry.d_tag == DT_HASH)
            dynamic.hash = offset_of(layout, entry.d_un.d_ptr);
        else if (entry.d_tag == DT_GNU_HASH)
            dynamic.gnu_hash = offset_of(layout, entry.d_un.d_ptr);
    }
    return dynamic;
}

/* The last symbol ends the chain of the bucket that starts latest. An odd hash marks a chain's end. */
static uint64_t count_by_gnu_hash(struct cursor table) {
    uint32_t bucket_count = cursor_u32(&table);
    uint32_t first_hashed = cursor_u32(&table);
    uint32_t filter_words = cursor_u32(&table);
    cursor_u32(&table); /* the filter's shift */
    cursor_take_array(&table, filter_words, sizeof(uint64_t));
    uint64_t last = 0;
    for (uint32_t i = 0; i < bucket_count && !table.overrun; i++) {
        uint32_t start = cursor_u32(&table);
        last = start > last ? start : last;
    }
    if (last < first_hashed)
        return 0;
    cursor_take_array(&table, last - first_hashed, sizeof(uint32_t));
    for (; !table.overrun; last++)
        if (cursor_u32(&table) & 1)
            return last + 1;
    return 0;
}

static uint64_t count_symbols(const struct layout *layout, const struct dynamic *dynamic) {
    if (dynamic->gnu_hash)
        return count_by_gnu_hash(from_offset(layout->file, dynamic->gnu_hash));
    struct cursor chain_count = from_offset(layout->file, dynamic->hash + sizeof(uint32_t));
    return dynamic->hash ? cursor_u32(&chain_count) : 0;
}

static void append_section(struct buffer *sections, Elf64_Shdr section) {
    buffer_append(sections, &section, sizeof section);
}

static void describe_sections(const struct layout *layout, struct buffer *sections) {
    struct dynamic dynamic = read_dynamic(layout);
    uint64_t count = dynamic.symbols && dynamic.names ? count_symbols(layout, &dynamic) : 0;
    append_section(sections, (Elf64_Shdr){0});
    append_section(sections,
                   (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = dynamic.names, .sh_size = dynamic.names_size});
    append_section(sections, (Elf64_Shdr){.sh_type = SHT_DYNSYM,
                                          .sh_offset = dynamic.symbols,
                                          .sh_size = count * sizeof(Elf64_Sym),
                                          .sh_link = NAMES_SECTION,
                                          .sh_entsize = sizeof(Elf64_Sym)});
    struct cursor segments = layout->segments;
    for (Elf64_Phdr notes; next_segment(&segments, PT_NOTE, &notes);)
        append_section(sections, (Elf64_Shdr){.sh_type = SHT_NOTE,
                                              .sh_offset = notes.p_offset,
                                              .sh_size = notes.p_filesz,
                                              .sh_addralign = notes.p_align});
}

bool elf_rebuild(struct buffer *image, uint64_t base) {
    struct layout layout = {.file = cursor_over(image->data, image->size)};
    Elf64_Ehdr header;
    struct cursor start = layout.file;
    cursor_read(&start, &header, sizeof header);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    struct cursor table = from_offset(layout.file, header.e_phoff);
    layout.segments = cursor_split(&table, (uint64_t)header.e_phnum * sizeof(Elf64_Phdr));
    struct cursor segments = layout.segments;
    Elf64_Phdr first;
    if (!next_segment(&segments, PT_LOAD, &first))
        return false;
    layout.bias = base - (first.p_vaddr - first.p_offset);
    AUTO(buffer) struct buffer sections = {0};
    describe_sections(&layout, &sections);
    buffer_append(image, &(uint64_t){0}, -image->size % sizeof(uint64_t));
    header.e_shoff = image->size;
    header.e_shentsize = sizeof(Elf64_Shdr);
    header.e_shnum = (Elf64_Half)(sections.size / sizeof(Elf64_Shdr));
    header.e_shstrndx = SHN_UNDEF;
    buffer_append(image, sections.data, sections.size);
    buffer_patch(image, 0, &header, sizeof header);
    return !image->failed && !sections.failed;
}
