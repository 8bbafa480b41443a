/* Thread names and ids. */
#include "agent/threads.h"

#include <sys/syscall.h>

#include "agent/hotspot/thread_ids.h"
#include "agent/jvmti_text.h"
#include "agent/local_refs.h"
#include "base/cleanup.h"
#include "format/records.h"

uint32_t threads_current_id(void) {
    return (uint32_t)syscall(SYS_gettid);
}

char *threads_java_name(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    jvmtiThreadInfo info;
    if ((*jvmti)->GetThreadInfo(jvmti, thread, &info))
        return NULL;
    if (jni) {
        (*jni)->DeleteLocalRef(jni, info.thread_group);
        (*jni)->DeleteLocalRef(jni, info.context_class_loader);
    }
    return info.name;
}

static void write_name(struct agent_files *files, jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, uint32_t id) {
    AUTO(jvmti_text) struct jvmti_text name = {jvmti, threads_java_name(jvmti, jni, thread)};
    if (!id || !name.text)
        return;
    AUTO(buffer) struct buffer record = {0};
    size_t offset = record_begin(&record, SIDECAR_THREAD, agent_files_now(files));
    buffer_append_varint(&record, id);
    buffer_append_string(&record, name.text);
    record_end(&record, offset, 0);
    struct error ignored; /* a reader falls back on the kernel's name */
    agent_files_append_extra(files, &record, &ignored);
}

void threads_write_current(struct agent_files *files, jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    write_name(files, jvmti, jni, thread, threads_current_id());
}

void threads_write_all(struct agent_files *files, jvmtiEnv *jvmti, JNIEnv *jni, const struct vm *vm) {
    AUTO(thread_ids) struct thread_ids ids;
    if (!thread_ids_init(&ids, vm, jni))
        return;
    AUTO(local_refs) struct local_refs refs;
    if (!local_refs_init(&refs, jni, 0))
        return;
    jint count;
    jthread *threads;
    if ((*jvmti)->GetAllThreads(jvmti, &count, &threads))
        return;
    local_refs_reserve(&refs, count);
    for (jint i = 0; i < count; i++)
        write_name(files, jvmti, jni, threads[i], thread_ids_read(&ids, jni, threads[i]));
    jvmti_free(jvmti, threads);
}
