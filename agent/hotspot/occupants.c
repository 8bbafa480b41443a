/* The code cache changes under these reads. They stay in its committed memory, which never shrinks, and a blob that is
 * being made as they pass has not yet run. */
#include "agent/hotspot/occupants.h"

enum { FREE_SEGMENT = 0xff, STATE_IN_USE = 0 };

/* A block of a code heap. Free ones that touch are merged. */
struct block {
    uintptr_t start, end; /* 0 if there is none */
    bool is_used;
};

void occupant_layout_init(struct occupant_layout *layout, const struct vm *vm) {
    *layout = (struct occupant_layout){
        .is_used = vm_find_field(vm, "HeapBlock::Header", "_used"),
        .compile_id = vm_find_field(vm, "nmethod", "_compile_id"),
        .state = vm_find_field(vm, "nmethod", "_state"),
    };
    bool has_blobs = blob_layout_init(&layout->blobs, vm);
    layout->is_known = has_blobs && layout->is_used.size && layout->compile_id.size && layout->state.size;
}

/* A heap has a byte for each segment, which says how many segments to step back towards the block's start. */
static struct block find_in_heap(const struct occupant_layout *layout, uintptr_t heap, uint64_t address) {
    const struct blob_layout *fields = &layout->blobs;
    uintptr_t low = (uintptr_t)vm_read(heap + fields->memory.offset, fields->low);
    if (address < low || address >= (uintptr_t)vm_read(heap + fields->memory.offset, fields->high))
        return (struct block){0};
    const volatile uint8_t *steps = (const uint8_t *)vm_read(heap + fields->segments.offset, fields->low);
    intptr_t shift = vm_read(heap, fields->segment_shift);
    size_t segment = (address - low) >> shift;
    for (uint8_t step = steps[segment]; step; step = steps[segment]) {
        if (step == FREE_SEGMENT || step > segment)
            return (struct block){0};
        segment -= step;
    }
    uintptr_t start = low + (segment << shift);
    uintptr_t size = (uintptr_t)vm_read(start, fields->block_length) << shift;
    return (struct block){start, start + size, vm_read(start, layout->is_used)};
}

static struct block find_block(const struct occupant_layout *layout, uint64_t address) {
    const struct blob_layout *fields = &layout->blobs;
    if (fields->heap.size)
        return find_in_heap(layout, (uintptr_t)vm_read(0, fields->heap), address);
    uintptr_t heaps = (uintptr_t)vm_read(0, fields->heaps);
    struct block block = {0};
    for (intptr_t i = 0; heaps && !block.start && i < vm_read(heaps, fields->heap_count); i++)
        block = find_in_heap(layout, ((const uintptr_t *)vm_read(heaps, fields->heap_list))[i], address);
    return block;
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
    struct block block = find_block(layout, address);
    if (!block.is_used)
        return (struct occupant){0};
    return read_occupant(layout, block.start + layout->blobs.block_header_size, is_method);
}

enum occupant_fate occupant_find_fate(const struct occupant_layout *layout, const struct occupant *occupant,
                                      uint64_t start, uint64_t size) {
    if (!occupant->header)
        return OCCUPANT_PRESENT;
    struct block block = find_block(layout, start);
    if (!block.is_used)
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
