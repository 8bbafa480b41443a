/* Each class has a table of its methods' ids, and a redefinition gives each replaced method a new slot beyond its end.
 * Before JDK 23 (JDK-8313332), the first thread that needs such a slot replaces the table with a longer one, and frees
 * it. But InstanceKlass::get_jmethod_id loads the table's address before it takes the lock that guards this. So a
 * second thread reads freed memory, and returns it as an id.
 *
 * A lock of ours would not help: ids are made by every stack trace, and also by the JVM's own threads, for the events
 * about compiled code. So the table is made long enough here, before the slots are needed, and HotSpot never frees one
 * that is in use. The tables that are replaced here are never freed, as a reader may still have their address. Each is
 * at most half as long as the next. */
#include "agent/hotspot/method_id_table.h"

#include <stdatomic.h>
#include <string.h>

#include "agent/hotspot/class_version.h"
#include "agent/jvmti_text.h"

enum { FIRST_RELEASE_WITHOUT_FAULT = 23, MOST_SLOTS = 1 << 16 };

/* HotSpot's layout, which VMStructs does not describe. */
struct id_table {
    size_t length;
    jmethodID slots[];
};

void method_id_table_init(struct method_id_table *ids, jvmtiEnv *jvmti, const struct vm *vm) {
    *ids = (struct method_id_table){.jvmti = jvmti, .vm = vm};
    if (vm->release >= FIRST_RELEASE_WITHOUT_FAULT)
        return;
    method_layout_init(&ids->layout, vm);
    ids->holder = vm_find_field(vm, "ConstantPool", "_pool_holder");
    ids->table = vm_find_field(vm, "InstanceKlass", "_methods_jmethod_ids");
    ids->used_slots = vm_find_field(vm, "InstanceKlass", "_idnum_allocated_count");
}

bool method_id_table_need_room(const struct method_id_table *ids) {
    return ids->holder.size == sizeof(void *) && ids->table.size == sizeof(void *) &&
           ids->used_slots.size == sizeof(uint16_t);
}

/* The address of the InstanceKlass, or 0. In the middle of a redefinition the method leads to a temporary class; the
 * count of redefinitions, whose reading waits for that to end, tells. */
static uintptr_t find_klass(const struct method_id_table *ids, JNIEnv *jni, jclass class, jmethodID id) {
    jfieldID version = class_version_find_field(jni, class);
    while (version) {
        jint before = (*jni)->GetIntField(jni, class, version);
        uintptr_t pool = method_layout_pool(&ids->layout, ids->vm, id, vm_method(ids->vm, id));
        uintptr_t klass = pool ? (uintptr_t)vm_read(pool, ids->holder) : 0;
        atomic_thread_fence(memory_order_acquire);
        if ((*jni)->GetIntField(jni, class, version) == before)
            return klass;
    }
    return 0;
}

static bool has_id(const struct id_table *table, size_t length, jmethodID id) {
    for (size_t i = 0; i < length; i++)
        if (table->slots[i] == id)
            return true;
    return false;
}

/* HotSpot frees the table with the class, so it must come from HotSpot's allocator, as JVMTI's memory does. */
static struct id_table *copy_table(jvmtiEnv *jvmti, const struct id_table *table, size_t length, size_t new_length) {
    size_t size = sizeof *table + new_length * sizeof(jmethodID);
    unsigned char *memory;
    if ((*jvmti)->Allocate(jvmti, (jlong)size, &memory))
        return NULL;
    struct id_table *copy = memset(memory, 0, size);
    copy->length = new_length;
    memcpy(copy->slots, table->slots, length * sizeof(jmethodID));
    return copy;
}

/* False if another thread has replaced the table meanwhile. `known` is an id that it must hold. */
static bool try_to_lengthen(const struct method_id_table *ids, uintptr_t klass, size_t spare_slots, jmethodID known) {
    struct id_table *_Atomic *place = (void *)(klass + ids->table.offset);
    struct id_table *table = *place;
    size_t needed = (uint16_t)vm_read(klass, ids->used_slots) + spare_slots;
    if (!table)
        return true;
    size_t length = table->length;
    if (length >= needed || length >= MOST_SLOTS || !has_id(table, length, known))
        return *place == table;
    struct id_table *longer = copy_table(ids->jvmti, table, length, needed < MOST_SLOTS / 2 ? 2 * needed : MOST_SLOTS);
    if (!longer || atomic_compare_exchange_strong(place, &table, longer))
        return true;
    jvmti_free(ids->jvmti, longer);
    return false;
}

void method_id_table_reserve(const struct method_id_table *ids, JNIEnv *jni, jclass class, size_t redefinitions) {
    /* After this each current method has its id, so that none can be stored in the old table once that is copied. */
    jint count;
    jmethodID *methods;
    if (!method_id_table_need_room(ids) || (*ids->jvmti)->GetClassMethods(ids->jvmti, class, &count, &methods))
        return;
    uintptr_t klass = count ? find_klass(ids, jni, class, methods[0]) : 0;
    while (klass && !try_to_lengthen(ids, klass, redefinitions * (size_t)count, methods[0]))
        continue;
    jvmti_free(ids->jvmti, methods);
}
