/* Thread names and ids. */
#include "agent/threads.h"

#include <pthread.h>
#include <time.h>

#include "agent/jvmti_text.h"
#include "agent/local_refs.h"
#include "base/cleanup.h"
#include "base/clock.h"

#define NO_LOOK UINT64_MAX
#define SHORTEST_PAUSE (20 * MILLISECOND)
#define LONGEST_PAUSE (5 * SECOND)

enum { PAUSE_PER_LOOK = 100 }; /* times its CPU time, so that looking takes 1% of a processor at most */

/* The number of a thread's clock holds its id, and libc gives that with no system call. */
uint32_t threads_current_id(void) {
    clockid_t clock = 0;
    pthread_getcpuclockid(pthread_self(), &clock);
    return ~(uint32_t)clock >> 3;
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

void thread_log_init(struct thread_log *log, JavaVM *java_vm, jvmtiEnv *jvmti, const struct vm *vm,
                     struct agent_files *files) {
    *log = (struct thread_log){.java_vm = java_vm, .jvmti = jvmti, .vm = vm, .files = files, .next_look = NO_LOOK};
    rename_log_init(&log->renames, files);
}

void thread_log_deinit(struct thread_log *log) {
    rename_log_deinit(&log->renames);
    internal_threads_deinit(&log->internal);
}

void thread_log_be_thorough(struct thread_log *log) {
    log->is_thorough = true;
}

static void write_record(struct agent_files *files, uint64_t time, uint32_t id, const char *name, bool is_lifelong) {
    AUTO(buffer) struct buffer record = {0};
    size_t offset = record_begin(&record, SIDECAR_THREAD, time);
    buffer_append_varint(&record, id);
    buffer_append_string(&record, name);
    if (is_lifelong)
        buffer_append_varint(&record, SIDECAR_THREAD_LIFELONG);
    record_end(&record, offset, 0);
    struct error ignored; /* a reader falls back on the kernel's name */
    agent_files_append_extra(files, &record, &ignored);
}

static void write_name(struct thread_log *log, JNIEnv *jni, jthread thread, uint32_t id) {
    uint64_t time = agent_files_now(log->files); /* first, or the name could outlast a rename that comes meanwhile */
    AUTO(jvmti_text) struct jvmti_text name = {log->jvmti, threads_java_name(log->jvmti, jni, thread)};
    if (id && name.text)
        write_record(log->files, time, id, name.text, false);
}

void thread_log_started(struct thread_log *log, JNIEnv *jni, jthread thread) {
    write_name(log, jni, thread, threads_current_id());
}

static void write_java_threads(struct thread_log *log, JNIEnv *jni, const struct thread_ids *ids) {
    AUTO(local_refs) struct local_refs refs;
    if (!local_refs_init(&refs, jni, 0))
        return;
    jint count;
    jthread *threads;
    if ((*log->jvmti)->GetAllThreads(log->jvmti, &count, &threads))
        return;
    local_refs_reserve(&refs, count);
    AUTO_CLOSE int memory = vm_open_memory();
    for (jint i = 0; i < count; i++)
        write_name(log, jni, threads[i], thread_ids_read(ids, memory, jni, threads[i]));
    jvmti_free(log->jvmti, threads);
}

static uint32_t id_of_other(const struct thread_log *log, JNIEnv *jni, jthread thread) {
    AUTO_CLOSE int memory = vm_open_memory();
    return thread_ids_read(&log->ids, memory, jni, thread);
}

/* False if memory ran out. Unlike GetStringUTFChars, it throws nothing then. */
static bool copy_string(struct buffer *out, JNIEnv *jni, jstring string) {
    jsize size = (*jni)->GetStringUTFLength(jni, string);
    if (!buffer_reserve(out, (size_t)size + 1))
        return false;
    (*jni)->GetStringUTFRegion(jni, string, 0, (*jni)->GetStringLength(jni, string), (char *)out->data);
    out->data[size] = 0;
    return true;
}

void thread_log_renamed(struct thread_log *log, JNIEnv *jni, jthread thread, jstring name) {
    jthread current;
    if ((*log->jvmti)->GetCurrentThread(log->jvmti, &current))
        return;
    struct rename rename = {.is_by_itself = (*jni)->IsSameObject(jni, current, thread)};
    rename.tid = rename.is_by_itself ? threads_current_id() : id_of_other(log, jni, thread);
    if (!rename.tid)
        return;
    AUTO(buffer) struct buffer text = {0};
    if (copy_string(&text, jni, name))
        rename.name = (const char *)text.data;
    rename_log_add(&log->renames, rename);
}

static void write_internal_thread(void *files, uint32_t id, const char *name) {
    write_record(files, agent_files_now(files), id, name, true);
}

bool thread_log_is_look_due(const struct thread_log *log) {
    uint64_t next = log->next_look;
    return next != NO_LOOK && clock_now() >= next;
}

void thread_log_look(struct thread_log *log, JNIEnv *jni) {
    if (atomic_exchange(&log->next_look, NO_LOOK) == NO_LOOK)
        return;
    if (atomic_exchange(&log->wants_all, false))
        internal_threads_begin_anew(&log->internal);
    uint64_t before = clock_own_cpu();
    bool has_all = internal_threads_look(&log->internal, jni, &log->heap, write_internal_thread, log->files);
    uint64_t for_cost = PAUSE_PER_LOOK * (clock_own_cpu() - before);
    if (has_all || !log->pause)
        log->pause = SHORTEST_PAUSE;
    else if (log->pause < LONGEST_PAUSE)
        log->pause *= 2;
    log->next_look = clock_now() + (for_cost > log->pause ? for_cost : log->pause);
}

static void begin_to_follow(struct thread_log *log) {
    log->has_begun = true;
    java_heap_init(&log->heap, log->vm);
    if (internal_threads_init(&log->internal, log->vm, log->java_vm, log->jvmti))
        log->next_look = 0;
}

void thread_log_catch_up(struct thread_log *log, JNIEnv *jni, rename_function *hook) {
    struct thread_ids ids;
    bool has_ids = thread_ids_init(&ids, log->vm, jni);
    if (log->is_thorough && !log->has_begun)
        begin_to_follow(log);
    if (log->has_begun && has_ids && !log->has_hook && java_heap_has_room(&log->heap)) {
        log->ids = ids;
        log->has_hook = rename_hook_set(log->vm, jni, hook);
    }
    if (has_ids)
        write_java_threads(log, jni, &ids);
    thread_log_look(log, jni);
}

void thread_log_flush(struct thread_log *log) {
    rename_log_flush(&log->renames);
}

void thread_log_stop(struct thread_log *log, JNIEnv *jni) {
    if (log->has_hook)
        rename_hook_clear(jni);
    log->has_hook = false;
}
