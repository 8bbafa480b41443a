/* Lays out and writes a process's ELF file. */
#include "report/inject_image.h"

#include "base/cleanup.h"
#include "base/output.h"

/* Above every user address, also with 5-level paging, and below the kernel. Each process has it to itself. */
#define IMAGE_ADDRESS 0x0100000000000000ULL

struct builder {
    struct inject_image *image;
    struct store *store;
    const char *source_path;
    struct elf_writer elf;
    struct pool names;      /* of source files, as the dumps give them */
    VECTOR(uint32_t) files; /* by name: the number in the line table */
};

static void builder_deinit(struct builder *builder) {
    elf_writer_deinit(&builder->elf);
    pool_deinit(&builder->names);
    free(builder->files.items);
}

void inject_image_deinit(struct inject_image *image) {
    free(image->codes.items);
    map_deinit(&image->code_offsets);
    pool_deinit(&image->frames);
    free(image->frame_offsets);
    free(image->path);
}

void inject_image_add_code(struct inject_image *image, struct dump_code *code) {
    union map_value *offset = must_insert(&image->code_offsets, (uintptr_t)code);
    if (!offset->number)
        vector_push(&image->codes, code);
    offset->number = 1;
}

uint32_t inject_image_add_frame(struct inject_image *image, const struct frame *frame) {
    struct frame shown = *frame;
    shown.maker = MADE_BY_UNKNOWN; /* the image cannot tell it, so it must not make two symbols of one */
    return pool_add(&image->frames, &shown, sizeof shown);
}

/* The caller frees the result. NULL if the file is in none of the folders. */
static char *find_source(const char *source_path, const char *name) {
    AUTO_FREE char *folders = source_path ? must(strdup(source_path)) : NULL;
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *candidate = must_format("%s/%s", *folder ? folder : ".", name);
        char *found = realpath(candidate, NULL);
        if (found)
            return found;
    }
    return NULL;
}

static uint32_t file_number(struct builder *builder, const char *name) {
    uint32_t *number = vector_at(&builder->files, pool_add_text(&builder->names, name));
    if (!*number) {
        AUTO_FREE char *found = find_source(builder->source_path, name);
        *number = dwarf_lines_file(&builder->elf.lines, found ? found : name);
    }
    return *number;
}

static uint64_t next_address(const struct builder *builder) {
    return ELF_WRITER_TEXT_START + builder->elf.text.size;
}

static void add_lines(struct builder *builder, const struct dump_code *code, uint64_t address) {
    struct jitdump_rows rows = code->rows;
    const char *last_name = NULL;
    uint32_t file = 0;
    for (struct jitdump_line row; rows.left && jitdump_next_row(&rows, &row);) {
        if (!last_name || strcmp(row.file, last_name) != 0)
            file = file_number(builder, row.file);
        last_name = row.file;
        if (row.address - code->address < code->size)
            dwarf_lines_add(&builder->elf.lines, address + row.address - code->address, file, row.line);
    }
    dwarf_lines_end(&builder->elf.lines, address + code->size);
}

static void add_code(struct builder *builder, struct dump_code *code) {
    uint64_t address = next_address(builder);
    must_insert(&builder->image->code_offsets, (uintptr_t)code)->number = address;
    struct frame frame = frames_of_symbol(builder->store, code->name, code->dump->is_jvm);
    elf_writer_add_symbol(&builder->elf, store_text(builder->store, frame.full_name), address, code->size);
    buffer_append(&builder->elf.text, code->bytes, code->size);
    buffer_append(&builder->elf.text, (uint8_t[16]){0}, -code->size % 16);
    add_lines(builder, code, address);
    builder->elf.machine = (uint16_t)code->dump->header.elf_mach;
}

struct numbered_frame {
    const struct frame *frame;
    uint32_t number;
};

static int compare_frames(const void *left, const void *right) {
    const struct numbered_frame *a = left, *b = right;
    return a->frame->full_name != b->frame->full_name ? COMPARE(a->frame->full_name, b->frame->full_name)
                                                      : COMPARE(a->number, b->number);
}

static void add_frames(struct builder *builder) {
    struct inject_image *image = builder->image;
    size_t count = image->frames.entries.count;
    image->frame_offsets = must(calloc(count + 1, sizeof *image->frame_offsets));
    AUTO_FREE struct numbered_frame *sorted = must(calloc(count + 1, sizeof *sorted));
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = (struct numbered_frame){image->frames.entries.items[i].data, i};
    qsort(sorted, count, sizeof *sorted, compare_frames);
    uint64_t symbol_start = next_address(builder);
    for (size_t i = 0; i < count; i++) {
        const struct frame *frame = sorted[i].frame;
        uint64_t address = next_address(builder);
        image->frame_offsets[sorted[i].number] = address;
        dwarf_lines_add(&builder->elf.lines, address, file_number(builder, store_text(builder->store, frame->file)),
                        frame->line);
        /* Two bytes, and the second is used, because some readers look just before a caller's address. */
        buffer_append(&builder->elf.text, "\x90\x90", 2);
        if (i + 1 < count && sorted[i + 1].frame->full_name == frame->full_name)
            continue;
        elf_writer_add_symbol(&builder->elf, store_text(builder->store, frame->full_name), symbol_start,
                              next_address(builder) - symbol_start);
        symbol_start = next_address(builder);
    }
    dwarf_lines_end(&builder->elf.lines, next_address(builder));
}

bool inject_image_write(struct inject_image *image, struct store *store, const char *source_path, struct error *error) {
    AUTO(builder) struct builder builder = {.image = image, .store = store, .source_path = source_path};
    vector_for_each (code, &image->codes) {
        add_code(&builder, *code);
    }
    add_frames(&builder);
    image->mapping = (struct perf_mapping){.start = IMAGE_ADDRESS + ELF_WRITER_TEXT_START,
                                           .size = builder.elf.text.size,
                                           .file_offset = ELF_WRITER_TEXT_START,
                                           .path = image->path};
    AUTO(output) struct output output;
    if (!output_init(&output, image->path, error))
        return false;
    if (!elf_writer_write(&builder.elf, fileno(output.stream), image->path, &image->mapping.build_id, error))
        return false;
    return output_commit(&output, error);
}

uint64_t inject_image_code_address(const struct inject_image *image, const struct dump_code *code) {
    return IMAGE_ADDRESS + map_get(&image->code_offsets, (uintptr_t)code).number;
}

uint64_t inject_image_frame_address(const struct inject_image *image, uint32_t number) {
    return IMAGE_ADDRESS + image->frame_offsets[number] + 1;
}
