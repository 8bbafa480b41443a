/* The sizes come from the functions behind java.lang.Runtime, less what each collector keeps for itself. */
#include "agent/hotspot/java_heap.h"

#include <dlfcn.h>
#include <unistd.h>

#include "base/cleanup.h"

#define MEGABYTE (UINT64_C(1) << 20)

enum { SHENANDOAH_RESERVE = 5 }; /* percent: the default of ShenandoahEvacReserve */

static enum collector find_collector(const struct vm *vm) {
    static const char *const flags[] = {
        [COLLECTOR_SERIAL] = "UseSerialGC",   [COLLECTOR_PARALLEL] = "UseParallelGC",     [COLLECTOR_G1] = "UseG1GC",
        [COLLECTOR_EPSILON] = "UseEpsilonGC", [COLLECTOR_SHENANDOAH] = "UseShenandoahGC", [COLLECTOR_Z] = "UseZGC",
    };
    /* The flag ZGenerational came with JDK 21, and went with the other mode in JDK 24. */
    if (vm->release >= 21 && vm_flag(vm, flags[COLLECTOR_Z]) == 1 && vm_flag(vm, "ZGenerational") != 0)
        return COLLECTOR_GENERATIONAL_Z;
    for (size_t i = COLLECTOR_OTHER + 1; i < ARRAY_LENGTH(flags); i++)
        if (vm_flag(vm, flags[i]) == 1)
            return (enum collector)i;
    return COLLECTOR_OTHER;
}

static struct shenandoah_regions find_shenandoah_regions(const struct vm *vm) {
    struct vm_field list = vm_find_field(vm, "ShenandoahHeap", "_regions");
    struct vm_field count = vm_find_field(vm, "ShenandoahHeap", "_num_regions");
    struct shenandoah_regions regions = {.state = vm_find_field(vm, "ShenandoahHeapRegion", "_state"),
                                         .last_empty_state = vm_constant(vm, "ShenandoahHeapRegion::_empty_committed"),
                                         .trash_state = vm_constant(vm, "ShenandoahHeapRegion::_trash")};
    uintptr_t heap = vm_collected_heap(vm);
    if (heap && list.size && count.size && regions.state.size && regions.trash_state) {
        regions.list = (const volatile uintptr_t *)vm_read(heap, list);
        regions.count = (size_t)vm_read(heap, count);
    }
    return regions;
}

/* The rest of a large object's last region does not count as used, and that can be half of the heap. */
static bool has_empty_regions(const struct shenandoah_regions *regions) {
    size_t needed = regions->count ? regions->count * SHENANDOAH_RESERVE / 100 + 4 : 0;
    for (size_t i = regions->count; i && needed; i--) {
        intptr_t state = vm_read(regions->list[i - 1], regions->state);
        if (state <= regions->last_empty_state || state == regions->trash_state)
            needed--;
    }
    return !needed;
}

static uint64_t find_reserved(const struct java_heap *heap, const struct vm *vm) {
    uint64_t most = (uint64_t)heap->most_memory();
    if (heap->collector == COLLECTOR_SHENANDOAH)
        return most / 100 * SHENANDOAH_RESERVE;
    if (heap->collector == COLLECTOR_PARALLEL && !heap->counters.eden_capacity)
        return most / 8;                                     /* the second survivor space, at its largest */
    if (heap->collector == COLLECTOR_Z && vm->release == 11) /* later ones do not count it as free */
        return (32 + 2 * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN)) * MEGABYTE;
    return 0;
}

void java_heap_init(struct java_heap *heap, const struct vm *vm) {
    *heap = (struct java_heap){.collector = find_collector(vm)};
    if (!vm->library)
        return;
    struct cursor counters = vm_counters(vm);
    heap_counters_init(&heap->counters, counters);
    if (heap->collector == COLLECTOR_G1)
        g1_heap_init(&heap->g1, vm);
    if (heap->collector == COLLECTOR_SHENANDOAH)
        heap->shenandoah = find_shenandoah_regions(vm);
    if (heap->collector == COLLECTOR_SERIAL || heap->collector == COLLECTOR_PARALLEL ||
        heap->collector == COLLECTOR_G1) {
        heap->young_collections = counters_find_number(counters, "sun.gc.collector.0.invocations");
        heap->full_collections = counters_find_number(counters, "sun.gc.collector.1.invocations");
    }
    heap->most_memory = dlsym(vm->library, "JVM_MaxMemory");
    heap->total_memory = dlsym(vm->library, "JVM_TotalMemory");
    heap->free_memory = dlsym(vm->library, "JVM_FreeMemory");
    if (heap->most_memory)
        heap->reserved = find_reserved(heap, vm);
}

static bool leaves_room(const struct java_heap *heap, uint64_t used, uint64_t size) {
    uint64_t margin = size / 4 < 4 * MEGABYTE ? size / 4 : 4 * MEGABYTE;
    if (margin < size / 16)
        margin = size / 16;
    return used + heap->reserved + margin <= size && g1_heap_has_spare_regions(&heap->g1) &&
           has_empty_regions(&heap->shenandoah);
}

bool java_heap_has_room(const struct java_heap *heap) {
    if (!heap->most_memory || !heap->total_memory || !heap->free_memory)
        return true;
    jlong total = heap->total_memory();
    jlong unused = heap->free_memory();
    uint64_t size = heap->counters.eden_capacity ? heap_counters_size(&heap->counters) : (uint64_t)heap->most_memory();
    return leaves_room(heap, total > unused ? (uint64_t)(total - unused) : 0, size);
}

uint64_t java_heap_counted_bytes(const struct java_heap *heap) {
    return heap_counters_used(&heap->counters);
}

bool java_heap_has_gained_room(const struct java_heap *heap, uint64_t counted_bytes) {
    uint64_t used = java_heap_counted_bytes(heap);
    return used != counted_bytes && leaves_room(heap, used, heap_counters_size(&heap->counters));
}

bool java_heap_counts_collections(const struct java_heap *heap) {
    return heap->collector == COLLECTOR_EPSILON || (heap->young_collections && heap->full_collections);
}

uint64_t java_heap_collections(const struct java_heap *heap) {
    if (!heap->young_collections || !heap->full_collections)
        return 0;
    return *heap->young_collections + *heap->full_collections;
}
