/* Through libelf, with the layout set here so that addresses equal offsets. */
#include "format/elf_writer.h"

#include <libelf.h>

#include "base/cleanup.h"

enum { TEXT = 1, NOTE, SYMBOLS, NAMES, DEBUG_LINE, DEBUG_INFO, DEBUG_ABBREV, SECTION_NAMES, SECTION_COUNT };

struct section {
    const char *name;
    const struct buffer *contents;
    Elf64_Shdr header;
};

void elf_writer_deinit(struct elf_writer *writer) {
    buffer_deinit(&writer->text);
    buffer_deinit(&writer->symbols);
    buffer_deinit(&writer->names);
    dwarf_lines_deinit(&writer->lines);
}

void elf_writer_add_symbol(struct elf_writer *writer, const char *name, uint64_t address, uint64_t size) {
    if (!writer->symbols.size) {
        buffer_append(&writer->symbols, &(Elf64_Sym){0}, sizeof(Elf64_Sym));
        buffer_append_byte(&writer->names, 0);
    }
    Elf64_Sym symbol = {(Elf64_Word)writer->names.size, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, TEXT, address, size};
    buffer_append(&writer->symbols, &symbol, sizeof symbol);
    buffer_append_string(&writer->names, name);
}

static struct build_id derive_build_id(const struct elf_writer *writer, const struct buffer *lines) {
    const struct buffer *parts[] = {&writer->text, &writer->symbols, &writer->names, lines};
    struct build_id id = {.size = sizeof id.bytes};
    uint64_t hash = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
        must_succeed(!parts[i]->failed);
        hash = hash_bytes(hash, parts[i]->data, parts[i]->size);
        memcpy(id.bytes + i * sizeof(uint32_t), &hash, sizeof hash);
    }
    return id;
}

static bool add_section(Elf *elf, const struct section *section, uint64_t *offset) {
    Elf_Scn *added = elf_newscn(elf);
    Elf_Data *data = added ? elf_newdata(added) : NULL;
    Elf64_Shdr *header = added ? elf64_getshdr(added) : NULL;
    if (!data || !header)
        return false;
    *header = section->header;
    header->sh_offset = *offset;
    header->sh_size = data->d_size = section->contents->size;
    header->sh_addralign = data->d_align = section->header.sh_type == SHT_NOTE ? 4 : 8;
    data->d_buf = section->contents->data;
    *offset = (*offset + header->sh_size + 7) & ~7ULL;
    return true;
}

static bool write_sections(Elf *elf, const struct elf_writer *writer, const struct section *sections) {
    Elf64_Ehdr *header = elf ? elf64_newehdr(elf) : NULL;
    Elf64_Phdr *segment = header ? elf64_newphdr(elf, 1) : NULL;
    if (!segment)
        return false;
    uint64_t offset = ELF_WRITER_TEXT_START, size = writer->text.size;
    *segment = (Elf64_Phdr){PT_LOAD, PF_R | PF_X, offset, offset, offset, size, size, ELF_WRITER_TEXT_START};
    for (size_t i = TEXT; i < SECTION_COUNT; i++)
        if (!add_section(elf, &sections[i], &offset))
            return false;
    header->e_type = ET_DYN;
    header->e_machine = writer->machine;
    header->e_version = EV_CURRENT;
    header->e_phoff = sizeof *header;
    header->e_shoff = offset;
    header->e_shstrndx = SECTION_NAMES;
    elf_flagelf(elf, ELF_C_SET, ELF_F_LAYOUT);
    return elf_update(elf, ELF_C_WRITE) >= 0;
}

bool elf_writer_write(struct elf_writer *writer, int fd, const char *path, struct build_id *id, struct error *error) {
    AUTO(dwarf_sections) struct dwarf_sections dwarf;
    dwarf_lines_finish(&writer->lines, ELF_WRITER_TEXT_START, ELF_WRITER_TEXT_START + writer->text.size, &dwarf);
    *id = derive_build_id(writer, &dwarf.line);
    AUTO(buffer) struct buffer note = {0}, section_names = {0};
    buffer_append(&note, &(Elf64_Nhdr){sizeof "GNU", id->size, NT_GNU_BUILD_ID}, sizeof(Elf64_Nhdr));
    buffer_append_string(&note, "GNU");
    buffer_append(&note, id->bytes, id->size);
    struct section sections[SECTION_COUNT] = {
        {"", NULL, {0}},
        {".text",
         &writer->text,
         {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR, .sh_addr = ELF_WRITER_TEXT_START}},
        {".note.gnu.build-id", &note, {.sh_type = SHT_NOTE}},
        {".symtab",
         &writer->symbols,
         {.sh_type = SHT_SYMTAB, .sh_link = NAMES, .sh_info = 1, .sh_entsize = sizeof(Elf64_Sym)}},
        {".strtab", &writer->names, {.sh_type = SHT_STRTAB}},
        {".debug_line", &dwarf.line, {.sh_type = SHT_PROGBITS}},
        {".debug_info", &dwarf.info, {.sh_type = SHT_PROGBITS}},
        {".debug_abbrev", &dwarf.abbrev, {.sh_type = SHT_PROGBITS}},
        {".shstrtab", &section_names, {.sh_type = SHT_STRTAB}},
    };
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        sections[i].header.sh_name = (Elf64_Word)section_names.size;
        buffer_append_string(&section_names, sections[i].name);
    }
    must_succeed(!note.failed && !section_names.failed);
    elf_version(EV_CURRENT);
    errno = 0;
    Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
    bool is_written =
        write_sections(elf, writer, sections) || error_system(error, "cannot write %s (%s)", path, elf_errmsg(-1));
    elf_end(elf);
    return is_written;
}
