/* Thread names and ids. */
#include "agent/threads.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include "agent/jvmti_text.h"
#include "base/cleanup.h"
#include "format/records.h"

/* JVMTI gives no kernel id for another thread. It is in java.lang.Thread.eetop->_osthread->_thread_id. */
struct id_reader {
    jfieldID native_thread;
    struct vm_field os_thread, thread_id;
    int memory;
};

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

/* The thread may end and be freed meanwhile, so its memory is read through the kernel, and the result counts only if
 * the thread is still there afterwards. 0 if it is not. */
static uint32_t read_id(const struct id_reader *reader, JNIEnv *jni, jthread thread) {
    jlong native = (*jni)->GetLongField(jni, thread, reader->native_thread);
    uintptr_t os_thread;
    uint32_t id;
    bool is_read = native &&
                   pread(reader->memory, &os_thread, sizeof os_thread, native + (off_t)reader->os_thread.offset) ==
                       sizeof os_thread &&
                   pread(reader->memory, &id, sizeof id, (off_t)(os_thread + reader->thread_id.offset)) == sizeof id;
    return is_read && (*jni)->GetLongField(jni, thread, reader->native_thread) == native ? id : 0;
}

void threads_write_all(struct agent_files *files, jvmtiEnv *jvmti, JNIEnv *jni, const struct vm *vm) {
    AUTO_CLOSE int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    struct id_reader reader = {NULL, vm_find_field(vm, "JavaThread", "_osthread"),
                               vm_find_field(vm, "OSThread", "_thread_id"), memory};
    if (!reader.os_thread.size)
        reader.os_thread = vm_find_field(vm, "Thread", "_osthread"); /* JDK 23 and later */
    if (!reader.os_thread.size || reader.thread_id.size != sizeof(uint32_t))
        return;
    jclass class = (*jni)->FindClass(jni, "java/lang/Thread");
    reader.native_thread = class ? (*jni)->GetFieldID(jni, class, "eetop", "J") : NULL;
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, class);
    jint count;
    jthread *threads;
    if (!reader.native_thread || (*jni)->PushLocalFrame(jni, 16))
        return;
    if (!(*jvmti)->GetAllThreads(jvmti, &count, &threads)) {
        (*jni)->EnsureLocalCapacity(jni, count + 16); /* or -Xcheck:jni warns */
        (*jni)->ExceptionClear(jni);
        for (jint i = 0; i < count; i++)
            write_name(files, jvmti, jni, threads[i], read_id(&reader, jni, threads[i]));
        jvmti_free(jvmti, threads);
    }
    (*jni)->PopLocalFrame(jni, NULL);
}
