/* The sizes come from the functions behind java.lang.Runtime, less what each collector keeps for itself. */
#include "agent/hotspot/java_heap.h"

#include <dlfcn.h>
#include <unistd.h>

#include "base/cleanup.h"

#define MEGABYTE (UINT64_C(1) << 20)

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

static uint64_t find_reserved(const struct java_heap *heap, const struct vm *vm) {
    uint64_t most = (uint64_t)heap->most_memory();
    if (heap->collector == COLLECTOR_SHENANDOAH)
        return most / 20; /* ShenandoahEvacReserve */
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
    return used + heap->reserved + margin <= size && g1_heap_has_spare_regions(&heap->g1);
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
