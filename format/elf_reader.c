/* Through libelf and libdw. */
#include "format/elf_reader.h"

#include <elfutils/libdwelf.h>
#include <sys/stat.h>

static struct build_id make_build_id(const void *bytes, size_t size) {
    struct build_id id = {.size = (uint8_t)(size < sizeof id.bytes ? size : sizeof id.bytes)};
    memcpy(id.bytes, bytes, id.size);
    return id;
}

static bool adopt(struct elf_file *file, Elf *elf, uint64_t inode) {
    *file = (struct elf_file){0};
    if (!elf || elf_kind(elf) != ELF_K_ELF) {
        elf_end(elf);
        return false;
    }
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    *file = (struct elf_file){elf, size > 0 ? make_build_id(id, (size_t)size) : (struct build_id){0}, inode};
    return true;
}

bool elf_file_init(struct elf_file *file, int fd) {
    elf_version(EV_CURRENT);
    struct stat status;
    if (fstat(fd, &status))
        return adopt(file, NULL, 0);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf)
        elf_cntl(elf, ELF_C_FDDONE);
    return adopt(file, elf, status.st_ino);
}

bool elf_file_init_bytes(struct elf_file *file, void *bytes, size_t size) {
    elf_version(EV_CURRENT);
    return adopt(file, elf_memory(bytes, size), 0);
}

void elf_file_deinit(struct elf_file *file) {
    elf_end(file->elf);
    *file = (struct elf_file){0};
}

/* Of several names for one function, the one that a programmer would have called. */
static uint32_t rank_of(const GElf_Sym *symbol, const char *name) {
    size_t underscores = strspn(name, "_"), length = strnlen(name, 255);
    return (uint32_t)((symbol->st_size != 0) << 12 | (underscores < 3 ? 3 - (int)underscores : 0) << 10 |
                      (GELF_ST_BIND(symbol->st_info) != STB_LOCAL) << 8 | (255 - (int)length));
}

static void add_table(Elf *elf, Elf_Scn *section, size_t strings, struct symbols *symbols) {
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        bool is_code = type == STT_FUNC || type == STT_GNU_IFUNC;
        const char *name = is_code && symbol.st_shndx != SHN_UNDEF ? elf_strptr(elf, strings, symbol.st_name) : NULL;
        if (!name || !*name)
            continue;
        /* A function that states no size, like _init, gets one byte: the PLT may follow it, and would take its name. */
        uint64_t end = symbol.st_value + (symbol.st_size ? symbol.st_size : 1);
        vector_push(&symbols->list, (struct symbol){symbol.st_value, end, name, rank_of(&symbol, name), 0});
    }
}

bool elf_file_add_symbols(const struct elf_file *file, uint32_t table_type, struct symbols *symbols) {
    size_t before = symbols->list.count;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; file->elf && (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == table_type)
            add_table(file->elf, section, header.sh_link, symbols);
    return symbols->list.count > before;
}

bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address) {
    GElf_Phdr segment;
    for (int i = 0; file->elf && gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
            *address = offset - segment.p_offset + segment.p_vaddr;
            return true;
        }
    }
    return false;
}

struct cursor elf_file_bytes(const struct elf_file *file) {
    size_t size = 0;
    const char *bytes = file->elf ? elf_rawfile(file->elf, &size) : NULL;
    return cursor_over(bytes, size);
}

const char *elf_file_debug_link(const struct elf_file *file) {
    GElf_Word checksum;
    return file->elf ? dwelf_elf_gnu_debuglink(file->elf, &checksum) : NULL;
}

struct build_id elf_build_id_in_notes(struct cursor notes) {
    for (Elf64_Nhdr header; cursor_read(&notes, &header, sizeof header);) {
        const char *owner = cursor_take(&notes, (header.n_namesz + 3ULL) & ~3ULL);
        const void *value = cursor_take(&notes, (header.n_descsz + 3ULL) & ~3ULL);
        if (owner && value && header.n_type == NT_GNU_BUILD_ID && header.n_namesz == 4 && !memcmp(owner, "GNU", 4))
            return make_build_id(value, header.n_descsz);
    }
    return (struct build_id){0};
}
