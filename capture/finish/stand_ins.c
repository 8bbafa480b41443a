/* An address is needed as soon as a frame is seen, so a method gets a block with room for more lines, which stock
 * perf then counts as one symbol. */
#include "capture/finish/stand_ins.h"

#include <sys/auxv.h>

#include "base/cleanup.h"
#include "base/output.h"
#include "format/elf_writer.h"

void stand_ins_deinit(struct stand_ins *stand_ins) {
    free(stand_ins->blocks.items);
    map_deinit(&stand_ins->addresses);
    pool_deinit(&stand_ins->frames);
    map_deinit(&stand_ins->open_blocks);
}

static struct names_block *block_with_room(struct stand_ins *stand_ins, const struct frame *frame) {
    uint64_t key = (uint64_t)frame->full_name << 32 | (uint64_t)frame->file << 1 | frame->is_elsewhere;
    union map_value *open = must_insert(&stand_ins->open_blocks, key);
    if (!open->number || stand_ins->blocks.items[open->number - 1].line_count == STAND_IN_LINES) {
        vector_push(&stand_ins->blocks,
                    (struct names_block){.number = STAND_IN_FIRST_METHOD + stand_ins->blocks.count,
                                         .name = store_text(stand_ins->store, frame->name),
                                         .full_name = store_text(stand_ins->store, frame->full_name),
                                         .file = store_text(stand_ins->store, frame->file),
                                         .is_elsewhere = frame->is_elsewhere});
        open->number = stand_ins->blocks.count;
    }
    return &stand_ins->blocks.items[open->number - 1];
}

uint64_t stand_ins_address(struct stand_ins *stand_ins, const struct frame *frame) {
    union map_value *address = must_insert(&stand_ins->addresses, pool_add(&stand_ins->frames, frame, sizeof *frame));
    if (!address->number) {
        struct names_block *block = block_with_room(stand_ins, frame);
        address->number = stand_in_address(block->number, block->line_count);
        block->lines[block->line_count] = frame->line;
        block->line_count++;
    }
    return address->number;
}

void stand_ins_append_names(const struct stand_ins *stand_ins, struct buffer *out) {
    vector_for_each (block, &stand_ins->blocks) {
        names_append_block(out, block);
    }
}

static uint64_t address_in_image(uint64_t block) {
    return ELF_WRITER_TEXT_START + block * STAND_IN_BLOCK_SIZE;
}

static void add_marks(struct elf_writer *elf) {
    elf_writer_add_symbol(elf, "[virtual thread]", address_in_image(STAND_IN_VIRTUAL_THREAD), STAND_IN_BLOCK_SIZE);
    elf_writer_add_symbol(elf, "[guest]", address_in_image(STAND_IN_GUEST), STAND_IN_BLOCK_SIZE);
    elf_writer_add_symbol(elf, "[missing caller]", address_in_image(STAND_IN_MISSING_CALLER), STAND_IN_BLOCK_SIZE);
    elf_writer_add_symbol(elf, "[truncated]", address_in_image(STAND_IN_TRUNCATED),
                          (STAND_IN_FIRST_METHOD - STAND_IN_TRUNCATED) * STAND_IN_BLOCK_SIZE);
}

static void add_block(struct elf_writer *elf, const struct names_block *block) {
    uint64_t address = address_in_image(block->number);
    elf_writer_add_symbol(elf, block->full_name, address, STAND_IN_BLOCK_SIZE);
    uint32_t file = dwarf_lines_file(&elf->lines, block->file);
    for (size_t i = 0; i < block->line_count; i++)
        dwarf_lines_add(&elf->lines, address + 2 * i, file, block->lines[i]);
}

/* A recording is finished where it was made, so its processor is that of the kernel's vdso. */
static uint16_t own_machine(void) {
    const Elf64_Ehdr *vdso = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    return vdso ? vdso->e_machine : EM_NONE;
}

bool stand_ins_write_image(const struct stand_ins *stand_ins, const char *path, struct error *error) {
    AUTO(elf_writer) struct elf_writer elf = {.machine = own_machine()};
    add_marks(&elf);
    vector_for_each (block, &stand_ins->blocks) {
        add_block(&elf, block);
    }
    size_t block_count = STAND_IN_FIRST_METHOD + stand_ins->blocks.count;
    dwarf_lines_end(&elf.lines, address_in_image(block_count));
    for (size_t i = 0; i < block_count; i++)
        buffer_append(&elf.text, (uint8_t[STAND_IN_BLOCK_SIZE]){0}, STAND_IN_BLOCK_SIZE);
    AUTO(output) struct output output;
    if (!output_init(&output, path, error))
        return false;
    if (!elf_writer_write(&elf, fileno(output.stream), path, &(struct build_id){0}, error))
        return false;
    return output_commit(&output, error);
}
