/* Looks up an address in the code heaps.
 *
 * A heap has a byte for each segment, which says how many segments to step back towards the block's start. */
#include "agent/hotspot/blobs.h"

#include <string.h>

#include "base/cleanup.h"

enum { FREE_SEGMENT = 0xff, SMALLEST_BLOB_HEADER = 80 };

bool blob_layout_init(struct blob_layout *layout, const struct vm *vm) {
    *layout = (struct blob_layout){
        .heap = vm_find_field(vm, "CodeCache", "_heap"),
        .heaps = vm_find_field(vm, "CodeCache", "_heaps"),
        .heap_count = vm_find_field(
            vm, vm_type_size(vm, "GrowableArrayBase") ? "GrowableArrayBase" : "GenericGrowableArray", "_len"),
        .heap_list = vm_find_field(vm, "GrowableArray<int>", "_data"),
        .memory = vm_find_field(vm, "CodeHeap", "_memory"),
        .segments = vm_find_field(vm, "CodeHeap", "_segmap"),
        .segment_shift = vm_find_field(vm, "CodeHeap", "_log2_segment_size"),
        .low = vm_find_field(vm, "VirtualSpace", "_low"),
        .high = vm_find_field(vm, "VirtualSpace", "_high"),
        .block_length = vm_find_field(vm, "HeapBlock::Header", "_length"),
        .size = vm_find_field(vm, "CodeBlob", "_size"),
        .frame_size = vm_find_field(vm, "CodeBlob", "_frame_size"),
        .block_header_size = vm_type_size(vm, "HeapBlock"),
    };
    return (layout->heap.size || (layout->heaps.size && layout->heap_count.size && layout->heap_list.size)) &&
           layout->memory.size && layout->segments.size && layout->segment_shift.size && layout->low.size &&
           layout->high.size && layout->block_length.size && layout->size.size && layout->frame_size.size &&
           layout->block_header_size;
}

static struct heap_block find_in_heap(const struct blob_layout *layout, uintptr_t heap, uint64_t address) {
    if (!heap)
        return (struct heap_block){0};
    uintptr_t low = (uintptr_t)vm_read(heap + layout->memory.offset, layout->low);
    uintptr_t high = (uintptr_t)vm_read(heap + layout->memory.offset, layout->high);
    if (address < low || address >= high)
        return (struct heap_block){0};
    const volatile uint8_t *steps = (const uint8_t *)vm_read(heap + layout->segments.offset, layout->low);
    intptr_t shift = vm_read(heap, layout->segment_shift);
    size_t segment = (address - low) >> shift;
    for (uint8_t step = steps[segment]; step; step = steps[segment]) {
        if (step == FREE_SEGMENT || step > segment)
            return (struct heap_block){0};
        segment -= step;
    }
    uintptr_t start = low + (segment << shift);
    uintptr_t size = (uintptr_t)vm_read(start, layout->block_length) << shift;
    return (struct heap_block){start, start + size};
}

struct heap_block blob_find_block(const struct blob_layout *layout, uint64_t address) {
    if (layout->heap.size)
        return find_in_heap(layout, (uintptr_t)vm_read(0, layout->heap), address);
    uintptr_t heaps = (uintptr_t)vm_read(0, layout->heaps);
    struct heap_block block = {0};
    for (intptr_t i = 0; heaps && !block.start && i < vm_read(heaps, layout->heap_count); i++)
        block = find_in_heap(layout, ((const uintptr_t *)vm_read(heaps, layout->heap_list))[i], address);
    return block;
}

bool blob_find(const struct blob_layout *layout, uint64_t address, struct blob *blob) {
    struct heap_block block = blob_find_block(layout, address);
    if (!block.start)
        return false;
    uintptr_t header = block.start + layout->block_header_size;
    if (address < header + layout->frame_size.offset + layout->frame_size.size ||
        address >= header + (uintptr_t)vm_read(header, layout->size))
        return false;
    intptr_t words = vm_read(header, layout->frame_size);
    blob->header = header;
    blob->frame_size = words > 0 ? (uint64_t)words * sizeof(void *) : 0;
    blob->idle_end = block.end + SMALLEST_BLOB_HEADER;
    return true;
}

bool blob_is_temporary(const char *name) {
    static const char *const names[] = {
        "C1 temporary CodeBuffer",
        "Compile::scratch_buffer",
        "Compile::Fill_buffer",
        "JVMCI temporary CodeBuffer",
        "JVMCI Compiler CodeBuffer",
        "Signature Handler Temp Buffer",
        "adapters",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (!strcmp(name, names[i]))
            return true;
    return false;
}
