/* Nothing that HotSpot exports leads from such a thread to its id. But the native half of its HotspotThreadMBean gives
 * each one's name with its CPU time in nanoseconds, and the kernel gives that time for each id. */
#include "agent/hotspot/internal_threads.h"

#include <dirent.h>
#include <fcntl.h>

#include "agent/local_refs.h"
#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/cursor.h"
#include "base/descriptor.h"

#define BEAN "Java_sun_management_HotspotThread_"

enum lifetime { LIVES_TO_THE_END = 1, MAY_END };

/* The CPU times between which a thread's was read by the JVM. */
struct task {
    uint32_t tid;
    uint64_t least, most;
};

bool internal_threads_init(struct internal_threads *threads, const struct vm *vm, JavaVM *java_vm, jvmtiEnv *jvmti) {
    *threads = (struct internal_threads){.lists_ended_threads = vm->release < 13};
    if (!management_init(&threads->management, vm, java_vm, jvmti))
        return false;
    threads->count = management_find(&threads->management, BEAN "getInternalThreadCount");
    threads->times = management_find(&threads->management, BEAN "getInternalThreadTimes0");
    return threads->count && threads->times;
}

void internal_threads_deinit(struct internal_threads *threads) {
    management_deinit(&threads->management);
    map_deinit(&threads->named);
    map_deinit(&threads->visited);
}

void internal_threads_begin_anew(struct internal_threads *threads) {
    map_deinit(&threads->visited);
}

/* Fills the map from each thread of the process to its CPU time. */
static bool read_cpu_times(struct map *times) {
    AUTO_CLOSE int fd = descriptor_open("/proc/self/task", O_RDONLY | O_DIRECTORY, 0);
    DIR *folder = fdopendir(fd);
    if (!folder)
        return false;
    fd = -1;
    bool is_whole = true;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        uint32_t tid = (uint32_t)strtoul(entry->d_name, NULL, 10);
        uint64_t time = tid ? clock_thread_cpu(tid) : UINT64_MAX;
        if (time == UINT64_MAX)
            continue;
        union map_value *slot = map_insert(times, tid);
        if (slot)
            slot->number = time;
        else
            is_whole = false;
    }
    closedir(folder);
    return is_whole;
}

static uint32_t tid_of(const struct map_slot *slot) {
    return (uint32_t)(slot->key_plus_one - 1);
}

/* A thread that began or ended between the two readings has no bound on that side. */
static void append_tasks(struct buffer *tasks, const struct map *before, const struct map *after) {
    map_for_each (slot, after) {
        struct task task = {tid_of(slot), map_get(before, tid_of(slot)).number, slot->value.number};
        buffer_append(tasks, &task, sizeof task);
    }
    map_for_each (slot, before) {
        struct task task = {tid_of(slot), slot->value.number, UINT64_MAX};
        if (!map_get(after, task.tid).number)
            buffer_append(tasks, &task, sizeof task);
    }
}

/* 0 unless exactly one thread can have had this time. A round one is from the JVM's other clock, which counts ticks. */
static uint32_t find_owner(const struct buffer *tasks, jlong time) {
    if (time < 0 || (uint64_t)time % MILLISECOND == 0)
        return 0;
    const struct task *list = (const struct task *)tasks->data;
    uint32_t owner = 0;
    for (size_t i = 0; i < tasks->size / sizeof *list; i++) {
        if ((uint64_t)time < list[i].least || (uint64_t)time > list[i].most)
            continue;
        if (owner)
            return 0;
        owner = list[i].tid;
    }
    return owner;
}

struct answer {
    jint count;
    jobjectArray names;
    jlongArray times;
    struct buffer tasks;
};

/* FindClass would run Java code, which the JVM's service thread must not. An exception may be pending afterwards. */
static bool ask(const struct internal_threads *threads, JNIEnv *jni, jint count, struct answer *answer) {
    jstring any = (*jni)->NewStringUTF(jni, "");
    if (!any)
        return false;
    answer->names = (*jni)->NewObjectArray(jni, count, (*jni)->GetObjectClass(jni, any), NULL);
    if (!answer->names)
        return false;
    answer->times = (*jni)->NewLongArray(jni, count);
    if (!answer->times)
        return false;
    AUTO(map) struct map before = {0};
    AUTO(map) struct map after = {0};
    if (!read_cpu_times(&before))
        return false;
    answer->count = threads->times(jni, NULL, answer->names, answer->times);
    if ((*jni)->ExceptionCheck(jni))
        return false;
    if (!read_cpu_times(&after))
        return false;
    append_tasks(&answer->tasks, &before, &after);
    return !answer->tasks.failed;
}

static void name_thread(struct internal_threads *threads, JNIEnv *jni, const struct answer *answer, jint index,
                        internal_thread_visitor *visit, void *argument) {
    jlong time;
    (*jni)->GetLongArrayRegion(jni, answer->times, index, 1, &time);
    if ((*jni)->ExceptionCheck(jni))
        return;
    uint32_t tid = find_owner(&answer->tasks, time);
    if (!tid || map_get(&threads->visited, tid).number)
        return;
    jstring string = (*jni)->GetObjectArrayElement(jni, answer->names, index);
    if (!string)
        return;
    const char *name = (*jni)->GetStringUTFChars(jni, string, NULL);
    if (!name)
        return;
    visit(argument, tid, name);
    union map_value *slot = map_insert(&threads->named, tid);
    if (slot)
        slot->number = strstr(name, "Compiler") ? MAY_END : LIVES_TO_THE_END;
    union map_value *is_visited = slot ? map_insert(&threads->visited, tid) : NULL;
    if (is_visited)
        is_visited->number = true;
    (*jni)->ReleaseStringUTFChars(jni, string, name);
}

static void name_threads(struct internal_threads *threads, JNIEnv *jni, jint count, internal_thread_visitor *visit,
                         void *argument) {
    AUTO(local_refs) struct local_refs refs;
    if (!local_refs_init(&refs, jni, count))
        return;
    struct answer answer = {0};
    bool is_answered = ask(threads, jni, count, &answer);
    for (jint i = 0; is_answered && i < answer.count && !(*jni)->ExceptionCheck(jni); i++)
        name_thread(threads, jni, &answer, i, visit, argument);
    (*jni)->ExceptionClear(jni);
    buffer_deinit(&answer.tasks);
}

/* False if the JVM is shutting down, and would ask for the CPU time of threads that are gone. */
static bool forget_ended(struct internal_threads *threads) {
    AUTO(buffer) struct buffer ended = {0};
    map_for_each (slot, &threads->named) {
        if (clock_thread_cpu(tid_of(slot)) != UINT64_MAX)
            continue;
        if (threads->lists_ended_threads && slot->value.number == LIVES_TO_THE_END)
            return false;
        BUFFER_APPEND(&ended, uint32_t, tid_of(slot));
    }
    struct cursor list = cursor_over(ended.data, ended.size);
    while (cursor_left(&list)) {
        uint32_t tid = cursor_u32(&list);
        map_remove(&threads->named, tid);
        map_remove(&threads->visited, tid);
    }
    return true;
}

bool internal_threads_look(struct internal_threads *threads, JNIEnv *jni, const struct java_heap *heap,
                           internal_thread_visitor *visit, void *argument) {
    jint count = threads->count(jni, NULL);
    if (!forget_ended(threads))
        return false;
    if ((size_t)count > threads->visited.count && java_heap_has_room(heap))
        name_threads(threads, jni, count, visit, argument);
    return (size_t)count <= threads->visited.count;
}
