/* Memory that cannot be read counts as zeros, which end every table and match no name. */
#include "capture/jvm/flag_table.h"

#include <elf.h>

#include "base/cleanup.h"
#include "base/cursor.h"
#include "base/memory.h"

enum { BLOCK_SIZE = 4096, BLOCK_COUNT = 64, MOST_ENTRIES = 20000, LONGEST_NAME = 128 };

struct image {
    int memory;
    uint64_t base, symbols, strings, gnu_hash, hash;
    struct block {
        uint64_t start;
        size_t size;
        uint8_t bytes[BLOCK_SIZE];
    } blocks[BLOCK_COUNT]; /* a cache: a search reads thousands of short names that lie close together */
};

/* The bytes from the address to the end of its block. */
static struct cursor bytes_at(struct image *image, uint64_t address) {
    uint64_t start = address - address % BLOCK_SIZE;
    struct block *block = &image->blocks[start / BLOCK_SIZE % BLOCK_COUNT];
    if (block->start != start) {
        ssize_t size = pread(image->memory, block->bytes, BLOCK_SIZE, (off_t)start);
        block->start = start;
        block->size = size < 0 ? 0 : (size_t)size;
    }
    struct cursor bytes = cursor_over(block->bytes, block->size);
    cursor_take(&bytes, address - start);
    return bytes;
}

static bool read_at(struct image *image, uint64_t address, void *out, size_t size) {
    memset(out, 0, size);
    for (size_t done = 0; done < size;) {
        struct cursor bytes = bytes_at(image, address + done);
        size_t part = cursor_left(&bytes) < size - done ? cursor_left(&bytes) : size - done;
        if (!part)
            return false;
        cursor_read(&bytes, (uint8_t *)out + done, part);
        done += part;
    }
    return true;
}

static uint32_t u32_at(struct image *image, uint64_t address) {
    uint32_t value;
    read_at(image, address, &value, sizeof value);
    return value;
}

static uint64_t u64_at(struct image *image, uint64_t address) {
    uint64_t value;
    read_at(image, address, &value, sizeof value);
    return value;
}

static bool is_text_at(struct image *image, uint64_t address, const char *text) {
    char found[LONGEST_NAME];
    size_t size = strlen(text) + 1;
    if (size > sizeof found)
        return false;
    read_at(image, address, found, size);
    return !memcmp(found, text, size);
}

static uint64_t find_dynamic_section(struct image *image) {
    Elf64_Ehdr header;
    read_at(image, image->base, &header, sizeof header);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return 0;
    for (uint64_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        read_at(image, image->base + header.e_phoff + i * sizeof segment, &segment, sizeof segment);
        if (segment.p_type == PT_DYNAMIC)
            return image->base + segment.p_vaddr;
    }
    return 0;
}

static void find_symbol_tables(struct image *image) {
    uint64_t section = find_dynamic_section(image);
    for (uint64_t i = 0; section && i < MOST_ENTRIES; i++) {
        Elf64_Dyn entry;
        read_at(image, section + i * sizeof entry, &entry, sizeof entry);
        /* glibc's loader relocates these in place, and musl's does not. */
        uint64_t address = entry.d_un.d_ptr < image->base ? image->base + entry.d_un.d_ptr : entry.d_un.d_ptr;
        if (entry.d_tag == DT_NULL)
            return;
        if (entry.d_tag == DT_SYMTAB)
            image->symbols = address;
        else if (entry.d_tag == DT_STRTAB)
            image->strings = address;
        else if (entry.d_tag == DT_GNU_HASH)
            image->gnu_hash = address;
        else if (entry.d_tag == DT_HASH)
            image->hash = address;
    }
}

/* Only the hash table tells where the symbols end. In GNU's, they end with the chain that starts last. */
static uint64_t count_symbols(struct image *image) {
    if (image->hash)
        return u32_at(image, image->hash + 4);
    uint64_t bucket_count = u32_at(image, image->gnu_hash);
    uint64_t first_hashed = u32_at(image, image->gnu_hash + 4);
    uint64_t buckets = image->gnu_hash + 16 + 8 * (uint64_t)u32_at(image, image->gnu_hash + 8);
    uint64_t last = 0;
    for (uint64_t i = 0; i < bucket_count && i < 10 * MOST_ENTRIES; i++) {
        uint64_t first = u32_at(image, buckets + 4 * i);
        last = first > last ? first : last;
    }
    uint64_t chains = buckets + 4 * bucket_count;
    for (uint64_t i = 0; i < MOST_ENTRIES; i++)
        if (u32_at(image, chains + 4 * (last + i - first_hashed)) & 1)
            return last + i + 1;
    return 0;
}

/* The values of what libjvm.so exports to describe its tables of fields and of types. */
struct exports {
    uint64_t fields, field_stride, field_type_name, field_name, field_is_static, field_offset, field_address;
    uint64_t types, type_stride, type_name, type_size;
};

static struct exports read_exports(struct image *image) {
    struct exports exports = {0};
    const struct {
        const char *name;
        uint64_t *value;
    } wanted[] = {
        {"Structs", &exports.fields},
        {"StructEntryArrayStride", &exports.field_stride},
        {"StructEntryTypeNameOffset", &exports.field_type_name},
        {"StructEntryFieldNameOffset", &exports.field_name},
        {"StructEntryIsStaticOffset", &exports.field_is_static},
        {"StructEntryOffsetOffset", &exports.field_offset},
        {"StructEntryAddressOffset", &exports.field_address},
        {"Types", &exports.types},
        {"TypeEntryArrayStride", &exports.type_stride},
        {"TypeEntryTypeNameOffset", &exports.type_name},
        {"TypeEntrySizeOffset", &exports.type_size},
    };
    static const char prefix[] = "gHotSpotVM";
    uint64_t count = count_symbols(image);
    for (uint64_t i = 0; i < count && i < 10 * MOST_ENTRIES; i++) {
        Elf64_Sym symbol;
        if (!read_at(image, image->symbols + i * sizeof symbol, &symbol, sizeof symbol))
            break;
        uint64_t name = image->strings + symbol.st_name;
        char start[sizeof prefix - 1];
        read_at(image, name, start, sizeof start);
        if (memcmp(start, prefix, sizeof start) != 0)
            continue;
        for (size_t j = 0; j < ARRAY_LENGTH(wanted); j++)
            if (is_text_at(image, name + sizeof start, wanted[j].name))
                *wanted[j].value = u64_at(image, image->base + symbol.st_value);
    }
    return exports;
}

static uint64_t find_type_size(struct image *image, const struct exports *exports, const char *type) {
    for (uint64_t i = 0; i < MOST_ENTRIES; i++) {
        uint64_t entry = exports->types + i * exports->type_stride;
        uint64_t name = u64_at(image, entry + exports->type_name);
        if (!name)
            break;
        if (is_text_at(image, name, type))
            return u64_at(image, entry + exports->type_size);
    }
    return 0;
}

/* Finds a static field's address, or another's offset. */
static bool find_field(struct image *image, const struct exports *exports, const char *type, const char *name,
                       uint64_t *place) {
    for (uint64_t i = 0; i < MOST_ENTRIES; i++) {
        uint64_t entry = exports->fields + i * exports->field_stride;
        uint64_t type_name = u64_at(image, entry + exports->field_type_name);
        if (!type_name)
            break;
        if (is_text_at(image, type_name, type) && is_text_at(image, u64_at(image, entry + exports->field_name), name)) {
            bool is_static = u32_at(image, entry + exports->field_is_static);
            *place = u64_at(image, entry + (is_static ? exports->field_address : exports->field_offset));
            return true;
        }
    }
    return false;
}

static enum flag_value find_flag(struct image *image, const struct exports *exports, const char *name,
                                 size_t value_size) {
    const char *type = find_type_size(image, exports, "JVMFlag") ? "JVMFlag" : "Flag"; /* JDK 8 */
    enum { TABLE, COUNT, NAME, VALUE, FIELD_COUNT };
    static const char *const fields[FIELD_COUNT] = {"flags", "numFlags", "_name", "_addr"};
    uint64_t places[FIELD_COUNT];
    for (size_t i = 0; i < FIELD_COUNT; i++)
        if (!find_field(image, exports, type, fields[i], &places[i]))
            return FLAG_UNKNOWN;
    uint64_t size = find_type_size(image, exports, type);
    uint64_t table = u64_at(image, places[TABLE]);
    uint64_t count = u64_at(image, places[COUNT]);
    for (uint64_t i = 0; i < count && i < MOST_ENTRIES; i++) {
        uint64_t flag = table + i * size;
        if (!is_text_at(image, u64_at(image, flag + places[NAME]), name))
            continue;
        uint64_t value = 0;
        if (!read_at(image, u64_at(image, flag + places[VALUE]), &value, value_size))
            break;
        return value ? FLAG_ON : FLAG_OFF;
    }
    return FLAG_UNKNOWN;
}

static enum flag_value read_flag(int memory, uint64_t library, const char *name, size_t value_size) {
    AUTO_FREE struct image *image = must_create(struct image);
    image->memory = memory;
    image->base = library;
    find_symbol_tables(image);
    struct exports exports = read_exports(image);
    return find_flag(image, &exports, name, value_size);
}

enum flag_value flag_table_read(int memory, uint64_t library, const char *name) {
    return read_flag(memory, library, name, sizeof(bool));
}

enum flag_value flag_table_read_string(int memory, uint64_t library, const char *name) {
    return read_flag(memory, library, name, sizeof(char *));
}
