/* The code cache changes under these reads. They stay in its committed memory, which never shrinks, and a blob that is
 * being made as they pass has not yet run. */
#include "agent/hotspot/occupants.h"

enum { STATE_IN_USE = 0 };

void occupant_layout_init(struct occupant_layout *layout, const struct vm *vm) {
    *layout = (struct occupant_layout){
        .is_used = vm_find_field(vm, "HeapBlock::Header", "_used"),
        .compile_id = vm_find_field(vm, "nmethod", "_compile_id"),
        .state = vm_find_field(vm, "nmethod", "_state"),
    };
    bool has_blobs = blob_layout_init(&layout->blobs, vm);
    layout->is_known = has_blobs && layout->is_used.size && layout->compile_id.size && layout->state.size;
}

static bool is_used(const struct occupant_layout *layout, struct heap_block block) {
    return block.start && vm_read(block.start, layout->is_used);
}

static struct occupant read_occupant(const struct occupant_layout *layout, uintptr_t header, bool is_method) {
    struct occupant occupant = {.header = header, .size = (int32_t)vm_read(header, layout->blobs.size)};
    if (is_method)
        occupant.compile_id = (int32_t)vm_read(header, layout->compile_id);
    return occupant;
}

struct occupant occupant_at(const struct occupant_layout *layout, uint64_t address, bool is_method) {
    if (!layout->is_known)
        return (struct occupant){0};
    struct heap_block block = blob_find_block(&layout->blobs, address);
    if (!is_used(layout, block))
        return (struct occupant){0};
    return read_occupant(layout, block.start + layout->blobs.block_header_size, is_method);
}

enum occupant_fate occupant_find_fate(const struct occupant_layout *layout, const struct occupant *occupant,
                                      uint64_t start, uint64_t size) {
    if (!occupant->header)
        return OCCUPANT_PRESENT;
    struct heap_block block = blob_find_block(&layout->blobs, start);
    if (!is_used(layout, block))
        return block.end >= start + size ? OCCUPANT_FREED : OCCUPANT_REPLACED;
    if (block.start + layout->blobs.block_header_size != occupant->header)
        return OCCUPANT_REPLACED;
    struct occupant found = read_occupant(layout, occupant->header, occupant->compile_id);
    bool is_same = found.size == occupant->size && found.compile_id == occupant->compile_id;
    return is_same ? OCCUPANT_PRESENT : OCCUPANT_REPLACED;
}

bool occupant_is_retired(const struct occupant_layout *layout, const struct occupant *occupant) {
    return occupant->header && vm_read(occupant->header, layout->state) != STATE_IN_USE;
}
