/* A JNIEnv is a member of its JavaThread, which for a virtual thread is the carrier's. */
#include "agent/hotspot/tlabs.h"

#include "agent/hotspot/thread_ids.h"

static uintptr_t find_jni_offset(const struct vm *vm, jvmtiEnv *jvmti, JNIEnv *jni) {
    struct thread_ids ids;
    jthread thread;
    if (!thread_ids_init(&ids, vm, jni))
        return 0;
    if ((*jvmti)->GetCurrentThread(jvmti, &thread))
        return 0;
    uintptr_t offset = (uintptr_t)jni - (uintptr_t)(*jni)->GetLongField(jni, thread, ids.native_thread);
    (*jni)->DeleteLocalRef(jni, thread);
    return offset < vm_type_size(vm, "JavaThread") ? offset : 0;
}

void tlabs_init(struct tlabs *tlabs, const struct vm *vm, jvmtiEnv *jvmti, JNIEnv *jni) {
    *tlabs = (struct tlabs){.buffer = vm_find_field(vm, "Thread", "_tlab"),
                            .start = vm_find_field(vm, "ThreadLocalAllocBuffer", "_start"),
                            .top = vm_find_field(vm, "ThreadLocalAllocBuffer", "_top"),
                            .end = vm_find_field(vm, "ThreadLocalAllocBuffer", "_end"),
                            .allocated = vm_find_field(vm, "Thread", "_allocated_bytes")};
    if (tlabs->buffer.size && tlabs->start.size && tlabs->top.size && tlabs->end.size && tlabs->allocated.size)
        tlabs->jni_offset = find_jni_offset(vm, jvmti, jni);
}

struct tlab tlabs_read(const struct tlabs *tlabs, JNIEnv *jni) {
    if (!tlabs->jni_offset)
        return (struct tlab){0};
    uintptr_t thread = (uintptr_t)jni - tlabs->jni_offset;
    uintptr_t buffer = thread + tlabs->buffer.offset;
    uintptr_t start = (uintptr_t)vm_read(buffer, tlabs->start);
    uintptr_t top = (uintptr_t)vm_read(buffer, tlabs->top);
    uintptr_t end = (uintptr_t)vm_read(buffer, tlabs->end);
    if (top < start || end < top) /* a collector is retiring it */
        return (struct tlab){0};
    uint64_t retired = (uint64_t)vm_read(thread, tlabs->allocated);
    return (struct tlab){.size = end - start, .used = top - start, .allocated = retired + (top - start)};
}
