/* A young collection frees a dead humongous array, but not one with a weak reference or a JVMTI tag: G1KeepAliveClosure
 * counts those as uses. So such an object is known by its identity hash, which is in its first word, the mark word. A
 * humongous object lies at the start of a region, and is there for as long as that region keeps its type. */
#include "agent/hotspot/g1_heap.h"

#include <stdatomic.h>

#include "base/cleanup.h"

enum { LOCK_BITS = 3, UNLOCKED = 1, MOST_TRIES = 3 };

/* JDK 23 and later have "G1" before these names. */
static struct vm_field find_region_field(const struct vm *vm, const char *g1_type, const char *name) {
    struct vm_field field = vm_find_field(vm, g1_type, name);
    return field.size ? field : vm_find_field(vm, g1_type + 2, name);
}

static struct vm_field find_set_length(const struct vm *vm, uintptr_t heap, const char *name) {
    struct vm_field set = vm_find_field(vm, "G1CollectedHeap", name);
    struct vm_field length = find_region_field(vm, "G1HeapRegionSetBase", "_length");
    if (!length.size) { /* JDK 8 */
        length = vm_find_field(vm, "HeapRegionSetCount", "_length");
        length.offset += vm_find_field(vm, "HeapRegionSetBase", "_count").offset;
    }
    return (struct vm_field){heap + set.offset + length.offset, set.size ? length.size : 0};
}

/* The address of the G1HeapRegionTable, or 0. */
static uintptr_t find_table(const struct vm *vm, uintptr_t heap) {
    struct vm_field manager = vm_find_field(vm, "G1CollectedHeap", "_hrm");
    struct vm_field table = find_region_field(vm, "G1HeapRegionManager", "_regions");
    if (!manager.size || !table.size)
        return 0;
    bool is_pointer = manager.size == sizeof(void *); /* JDK 12 to 15 */
    return (is_pointer ? (uintptr_t)vm_read(heap, manager) : heap + manager.offset) + table.offset;
}

static void find_regions(struct g1_heap *heap, const struct vm *vm, uintptr_t table) {
    struct vm_field type = find_region_field(vm, "G1HeapRegion", "_type");
    heap->tag = find_region_field(vm, "G1HeapRegionType", "_tag");
    heap->tag.offset += type.offset;
    heap->bottom = find_region_field(vm, "G1HeapRegion", "_bottom");
    if (!heap->bottom.size) /* before JDK 14 */
        heap->bottom = vm_find_field(vm, "Space", "_bottom");
    heap->first_humongous_tag = vm_constant(vm, "G1HeapRegionType::StartsHumongousTag");
    if (!heap->first_humongous_tag)
        heap->first_humongous_tag = vm_constant(vm, "HeapRegionType::StartsHumongousTag");
    struct vm_field base = vm_find_field(vm, "G1HeapRegionTable", "_base");
    if (type.size && heap->tag.size && heap->bottom.size && heap->first_humongous_tag && base.size)
        heap->regions = (const volatile uintptr_t *)vm_read(table, base);
}

static void find_hash(struct g1_heap *heap, const struct vm *vm) {
    bool is_old = !vm_long_constant(vm, "markWord::hash_mask"); /* before JDK 14 */
    heap->hash_mask = vm_long_constant(vm, is_old ? "markOopDesc::hash_mask" : "markWord::hash_mask");
    heap->hash_shift = vm_long_constant(vm, is_old ? "markOopDesc::hash_shift" : "markWord::hash_shift");
}

void g1_heap_init(struct g1_heap *heap, const struct vm *vm) {
    *heap = (struct g1_heap){0};
    uintptr_t collected_heap = vm_collected_heap(vm);
    struct vm_field region_size = find_region_field(vm, "G1HeapRegion", "GrainBytes");
    struct vm_field length = vm_find_field(vm, "G1HeapRegionTable", "_length");
    if (!collected_heap || !region_size.size || !length.size)
        return;
    uintptr_t table = find_table(vm, collected_heap);
    if (!table)
        return;
    heap->region_size = (uint64_t)vm_read(0, region_size);
    heap->region_count = (size_t)vm_read(table, length);
    static const char *const sets[G1_LASTING_SETS] = {"_old_set", "_humongous_set", "_archive_set"};
    for (size_t i = 0; i < G1_LASTING_SETS; i++)
        heap->set_lengths[i] = find_set_length(vm, collected_heap, sets[i]);
    heap->collections = vm_find_field(vm, "CollectedHeap", "_total_collections");
    heap->collections.offset += collected_heap;
    find_regions(heap, vm, table);
    find_hash(heap, vm);
}

/* New objects need a whole free region. Up to half of the others may be unused, and not count as used. */
bool g1_heap_has_spare_regions(const struct g1_heap *heap) {
    size_t taken = 0;
    for (size_t i = 0; i < G1_LASTING_SETS; i++)
        taken += heap->set_lengths[i].size ? (size_t)vm_read(0, heap->set_lengths[i]) : 0;
    return !heap->region_count || taken + 2 <= heap->region_count;
}

bool g1_heap_can_list(const struct g1_heap *heap) {
    AUTO_CLOSE int memory = vm_open_memory();
    return heap->regions && heap->collections.size && heap->hash_mask && heap->hash_shift && memory >= 0;
}

/* A local reference is the address of a slot that holds the object's address. */
bool g1_heap_identify(jvmtiEnv *jvmti, jobject object, struct humongous_id *id) {
    jint hash;
    if ((*jvmti)->GetObjectHashCode(jvmti, object, &hash))
        return false;
    *id = (struct humongous_id){*(const volatile uintptr_t *)object, (uint32_t)hash};
    return true;
}

void humongous_list_deinit(struct humongous_list *list) {
    map_deinit(&list->addresses);
    map_deinit(&list->locked);
}

/* The region may be given back to the system meanwhile, so it is read through the kernel. */
static bool add_object(const struct g1_heap *heap, int memory, uintptr_t address, struct humongous_list *list) {
    uintptr_t mark;
    if (!vm_read_memory(memory, address, &mark, sizeof mark))
        return false;
    if (!mark) /* it is being made */
        return true;
    union map_value *value;
    if ((mark & LOCK_BITS) == UNLOCKED)
        value = map_insert(&list->addresses, mark >> heap->hash_shift & heap->hash_mask);
    else
        value = map_insert(&list->locked, address);
    if (value)
        value->number = address;
    return value != NULL;
}

/* HotSpot never frees the description of a region. */
static bool add_all_objects(const struct g1_heap *heap, int memory, struct humongous_list *list) {
    for (size_t i = 0; i < heap->region_count; i++) {
        uintptr_t region = heap->regions[i];
        if (!region || vm_read(region, heap->tag) != heap->first_humongous_tag)
            continue;
        if (!add_object(heap, memory, (uintptr_t)vm_read(region, heap->bottom), list))
            return false;
    }
    return true;
}

/* A full collection overwrites mark words, and may move the objects. It is counted before it does either. */
bool g1_heap_list(const struct g1_heap *heap, JNIEnv *jni, struct humongous_list *list) {
    AUTO_CLOSE int memory = vm_open_memory();
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        humongous_list_deinit(list);
        intptr_t collections = vm_read(0, heap->collections);
        vm_await_safepoint_end(jni);
        bool is_whole = add_all_objects(heap, memory, list);
        atomic_thread_fence(memory_order_acquire);
        if (is_whole && vm_read(0, heap->collections) == collections)
            return true;
    }
    return false;
}

bool humongous_list_holds(const struct humongous_list *list, struct humongous_id *id) {
    uintptr_t address = map_get(&list->addresses, id->hash).number;
    if (address)
        id->address = address;
    return address || map_get(&list->locked, id->address).number;
}
