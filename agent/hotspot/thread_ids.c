/* Follows java.lang.Thread.eetop->_osthread->_thread_id. */
#include "agent/hotspot/thread_ids.h"

#include "agent/hotspot/boot_classes.h"

static jfieldID find_long_field(JNIEnv *jni, const char *name) {
    jfieldID field = NULL;
    jclass class = boot_class_find(jni, "java/lang/Thread");
    if (class)
        field = (*jni)->GetFieldID(jni, class, name, "J");
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, class);
    return field;
}

bool thread_ids_init(struct thread_ids *ids, const struct vm *vm, JNIEnv *jni) {
    *ids = (struct thread_ids){.os_thread = vm_find_field(vm, "JavaThread", "_osthread"),
                               .thread_id = vm_find_field(vm, "OSThread", "_thread_id")};
    if (!ids->os_thread.size)
        ids->os_thread = vm_find_field(vm, "Thread", "_osthread"); /* JDK 23 and later */
    if (!ids->os_thread.size || ids->thread_id.size != sizeof(uint32_t))
        return false;
    ids->native_thread = find_long_field(jni, "eetop");
    return ids->native_thread != NULL;
}

/* The thread may end and be freed meanwhile, so its memory is read through the kernel, and the result counts only if
 * the thread is still there afterwards. */
uint32_t thread_ids_read(const struct thread_ids *ids, int memory, JNIEnv *jni, jthread thread) {
    jlong native = (*jni)->GetLongField(jni, thread, ids->native_thread);
    if (!native)
        return 0;
    uintptr_t os_thread;
    if (!vm_read_memory(memory, (uintptr_t)native + ids->os_thread.offset, &os_thread, sizeof os_thread))
        return 0;
    uint32_t id;
    if (!vm_read_memory(memory, os_thread + ids->thread_id.offset, &id, sizeof id))
        return 0;
    return (*jni)->GetLongField(jni, thread, ids->native_thread) == native ? id : 0;
}

jfieldID thread_ids_find_java_id(JNIEnv *jni) {
    return find_long_field(jni, "tid");
}

void virtual_ids_init(struct virtual_ids *ids, JNIEnv *jni) {
    ids->native_thread = find_long_field(jni, "eetop");
    ids->java_id = thread_ids_find_java_id(jni);
}

uint64_t virtual_ids_read(const struct virtual_ids *ids, JNIEnv *jni, jthread thread) {
    if (!ids->native_thread || !ids->java_id || !thread)
        return 0;
    if ((*jni)->GetLongField(jni, thread, ids->native_thread))
        return 0;
    return (uint64_t)(*jni)->GetLongField(jni, thread, ids->java_id);
}
