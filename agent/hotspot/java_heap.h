/* What the agent must know of the program's heap: which collector it has, whether an object can be made in it without
 * harm, and how often it has been collected. */
#pragma once

#include "agent/hotspot/g1_heap.h"
#include "format/counters.h"

enum collector {
    COLLECTOR_OTHER,
    COLLECTOR_SERIAL,
    COLLECTOR_PARALLEL,
    COLLECTOR_G1,
    COLLECTOR_EPSILON,
    COLLECTOR_SHENANDOAH,
    COLLECTOR_Z,
    COLLECTOR_GENERATIONAL_Z,
};

struct shenandoah_regions {
    const volatile uintptr_t *list;
    size_t count; /* 0 with another collector */
    struct vm_field state;
    int32_t last_empty_state, trash_state;
};

/* It does not change after init, and any thread may use it. The members after the first two are private. */
struct java_heap {
    enum collector collector;
    struct g1_heap g1;
    struct shenandoah_regions shenandoah;
    struct heap_counters counters;
    jlong(JNICALL *most_memory)(void), (JNICALL * total_memory)(void), (JNICALL * free_memory)(void);
    uint64_t reserved; /* bytes that only the collector may use */
    const volatile uint64_t *young_collections, *full_collections;
};

/* For a thread of a JVM that is up. */
void java_heap_init(struct java_heap *heap, const struct vm *vm);

/* False while the heap is nearly full. The agent must then make no Java object, nor load a class: that could start a
 * full collection, or set off -XX:+ExitOnOutOfMemoryError and its kin. For a thread of the JVM. */
bool java_heap_has_room(const struct java_heap *heap);

/* For a thread that the JVM does not know, there are only its counters, which may be as old as the last collection. The
 * first gives their reading now. The second is true if they have changed since then, and show room. */
uint64_t java_heap_counted_bytes(const struct java_heap *heap);
bool java_heap_has_gained_room(const struct java_heap *heap, uint64_t counted_bytes);

/* Whether each collection that looks at new objects is one pause, and is counted. */
bool java_heap_counts_collections(const struct java_heap *heap);

/* How many of those have begun, or 0. It does not call the JVM. */
uint64_t java_heap_collections(const struct java_heap *heap);
