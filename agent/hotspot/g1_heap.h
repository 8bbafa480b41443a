/* Reads the regions of G1's heap: how many are left, and which humongous objects they hold. An object is humongous if
 * it is larger than half a region. */
#pragma once

#include "agent/hotspot/vm.h"
#include "base/map.h"

enum { G1_LASTING_SETS = 3 };

/* The members are private. With another collector it is zeroed, and no object is humongous. */
struct g1_heap {
    uint64_t region_size;
    size_t region_count;
    struct vm_field set_lengths[G1_LASTING_SETS]; /* static: of the old, humongous and archive regions */

    const volatile uintptr_t *regions; /* NULL if their layout is not known; an unused entry is 0 */
    struct vm_field tag, bottom;       /* of a region */
    int32_t first_humongous_tag;
    struct vm_field collections; /* static */
    uint64_t hash_shift, hash_mask;
};

/* The JVM must be up, and use G1. */
void g1_heap_init(struct g1_heap *heap, const struct vm *vm);

/* False if fewer than two regions are left for new objects. It does not call the JVM. */
bool g1_heap_has_spare_regions(const struct g1_heap *heap);

static inline bool g1_heap_is_humongous(const struct g1_heap *heap, uint64_t size) {
    return heap->region_size && size > heap->region_size / 2;
}

/* Whether the functions below work with this JVM. */
bool g1_heap_can_list(const struct g1_heap *heap);

/* Identifies a humongous object, and does not keep it alive. */
struct humongous_id {
    uintptr_t address; /* where it was last seen */
    uint32_t hash;
};

/* `object` must be a local reference. */
bool g1_heap_identify(jvmtiEnv *jvmti, jobject object, struct humongous_id *id);

/* The humongous objects that have not been freed. The members are private. Zero it before its first use. */
struct humongous_list {
    struct map addresses; /* by hash */
    struct map locked;    /* by address: those whose hash cannot be read */
};

void humongous_list_deinit(struct humongous_list *list);

/* False if collections came in between, or the heap cannot be read. */
bool g1_heap_list(const struct g1_heap *heap, JNIEnv *jni, struct humongous_list *list);

/* For an object that was identified before the list was made. If it has moved, its id is updated. */
bool humongous_list_holds(const struct humongous_list *list, struct humongous_id *id);
