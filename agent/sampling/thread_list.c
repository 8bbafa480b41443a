/* A thread reads its own clocks when it starts and ends, so even one that no tick meets is accounted for. */
#include "agent/sampling/thread_list.h"

#include "agent/hotspot/thread_ids.h"
#include "agent/jvmti_text.h"
#include "agent/local_refs.h"
#include "agent/threads.h"
#include "base/cleanup.h"

enum { MOST_NEWS = 1 << 16 };

struct news {
    uint32_t tid;
    jthread thread; /* a global reference; NULL for an end */
    struct thread_clocks clocks;
};

void thread_list_init(struct thread_list *threads, const struct sampling_context *context) {
    *threads = (struct thread_list){.context = context, .lock = PTHREAD_MUTEX_INITIALIZER};
}

static struct thread_clocks read_clocks(const struct thread_list *threads, uint32_t tid) {
    struct thread_clocks clocks = {.time = clock_now(), .running = clock_thread_cpu(tid)};
    clocks.paused = pauses_clock(threads->context->pauses);
    if (threads->has_queue_times)
        task_read_queue_time(&(struct task){.tid = tid}, &clocks.queued);
    return clocks;
}

static bool post(struct thread_list *threads, jthread thread) {
    struct news news = {.tid = threads_current_id(), .thread = thread};
    news.clocks = read_clocks(threads, news.tid);
    SCOPE_LOCK(&threads->lock);
    if (!threads->is_open || threads->news.size >= MOST_NEWS * sizeof news ||
        !buffer_reserve(&threads->news, sizeof news))
        return false;
    buffer_append(&threads->news, &news, sizeof news);
    return true;
}

bool thread_list_note_start(struct thread_list *threads, JNIEnv *jni, jthread thread) {
    if (!threads->is_open)
        return false;
    jthread kept = (*jni)->NewGlobalRef(jni, thread);
    if (!kept)
        return false;
    if (post(threads, kept))
        return true;
    (*jni)->DeleteGlobalRef(jni, kept);
    return false;
}

void thread_list_note_end(struct thread_list *threads) {
    if (threads->is_open)
        post(threads, NULL);
}

jlong thread_list_java_id(const struct thread_list *threads, JNIEnv *jni, jthread thread) {
    return (*jni)->GetLongField(jni, thread, threads->java_id);
}

void thread_list_remove(struct thread_list *threads, JNIEnv *jni, struct followed_thread *thread) {
    map_remove(&threads->by_tid, thread->task.tid);
    map_remove(&threads->by_java_id, (uint64_t)thread->java_id);
    if (thread->older)
        thread->older->younger = thread->younger;
    if (thread->younger)
        thread->younger->older = thread->older;
    else
        threads->youngest = thread->older;
    (*jni)->DeleteGlobalRef(jni, thread->thread);
    task_close_files(&thread->task);
    free(thread);
}

static bool index_thread(struct map *map, uint64_t key, struct followed_thread *thread) {
    union map_value *slot = map_insert(map, key);
    if (slot)
        slot->pointer = thread;
    return slot != NULL;
}

/* Takes over the reference. */
static void enter(struct thread_list *threads, JNIEnv *jni, const struct news *news, bool has_just_started) {
    bool is_wanted = news->tid != threads->own_tid && !map_get(&threads->by_tid, news->tid).pointer;
    struct followed_thread *thread = is_wanted ? malloc(sizeof *thread) : NULL;
    if (!thread) {
        (*jni)->DeleteGlobalRef(jni, news->thread);
        return;
    }
    *thread = (struct followed_thread){.older = threads->youngest,
                                       .thread = news->thread,
                                       .task = {.tid = news->tid, .spare_files = &threads->spare_files},
                                       .java_id = thread_list_java_id(threads, jni, news->thread),
                                       .start_time = has_just_started ? news->clocks.time : 0,
                                       .clocks = news->clocks};
    if (thread->older)
        thread->older->younger = thread;
    threads->youngest = thread;
    if (!index_thread(&threads->by_tid, thread->task.tid, thread) ||
        !index_thread(&threads->by_java_id, (uint64_t)thread->java_id, thread))
        thread_list_remove(threads, jni, thread);
}

static void enter_present(struct thread_list *threads, JNIEnv *jni, uint32_t tid, jthread thread) {
    if (!tid)
        return;
    struct news news = {.tid = tid, .clocks = read_clocks(threads, tid)};
    if (news.clocks.running != UINT64_MAX)
        news.thread = (*jni)->NewGlobalRef(jni, thread);
    if (news.thread)
        enter(threads, jni, &news, false);
}

static void enter_all_present(struct thread_list *threads, JNIEnv *jni, const struct thread_ids *ids) {
    jvmtiEnv *jvmti = threads->context->jvmti;
    AUTO(local_refs) struct local_refs refs;
    jint count;
    jthread *all;
    if (!local_refs_init(&refs, jni, 0) || (*jvmti)->GetAllThreads(jvmti, &count, &all))
        return;
    local_refs_reserve(&refs, count);
    AUTO_CLOSE int memory = vm_open_memory();
    for (jint i = 0; i < count; i++)
        enter_present(threads, jni, thread_ids_read(ids, memory, jni, all[i]), all[i]);
    jvmti_free(jvmti, all);
}

static void listen_for_ends(const struct thread_list *threads, jvmtiEventMode mode) {
    jvmtiEnv *jvmti = threads->context->jvmti;
    (*jvmti)->SetEventNotificationMode(jvmti, mode, JVMTI_EVENT_THREAD_END, NULL);
}

bool thread_list_open(struct thread_list *threads, JNIEnv *jni) {
    struct thread_ids ids;
    threads->java_id = thread_ids_find_java_id(jni);
    if (!threads->java_id || !thread_ids_init(&ids, threads->context->vm, jni))
        return false;
    threads->own_tid = threads_current_id();
    threads->has_queue_times = task_has_queue_times();
    threads->spare_files = task_count_spare_files();
    listen_for_ends(threads, JVMTI_ENABLE);
    threads->is_open = true;
    enter_all_present(threads, jni, &ids);
    return true;
}

static void take_news(struct thread_list *threads) {
    SCOPE_LOCK(&threads->lock);
    struct buffer empty = threads->old_news;
    buffer_clear(&empty);
    threads->old_news = threads->news;
    threads->news = empty;
}

void thread_list_update(struct thread_list *threads, JNIEnv *jni, thread_list_farewell *farewell, void *argument) {
    take_news(threads);
    const struct news *list = (const struct news *)threads->old_news.data;
    for (size_t i = 0; i < threads->old_news.size / sizeof *list; i++) {
        if (list[i].thread) {
            enter(threads, jni, &list[i], true);
            continue;
        }
        struct followed_thread *thread = map_get(&threads->by_tid, list[i].tid).pointer;
        /* The id may have been that of an earlier thread, when the list was opened. */
        if (!thread || (!thread->start_time && list[i].clocks.time < thread->clocks.time && !thread->sighting_time))
            continue;
        if (farewell)
            farewell(argument, thread, &list[i].clocks);
        thread_list_remove(threads, jni, thread);
    }
}

void thread_list_deinit(struct thread_list *threads, JNIEnv *jni) {
    threads->is_open = false;
    thread_list_update(threads, jni, NULL, NULL);
    while (threads->youngest)
        thread_list_remove(threads, jni, threads->youngest);
    map_deinit(&threads->by_tid);
    map_deinit(&threads->by_java_id);
    buffer_deinit(&threads->old_news);
    SCOPE_LOCK(&threads->lock);
    buffer_deinit(&threads->news);
}

void thread_list_close(struct thread_list *threads, JNIEnv *jni) {
    listen_for_ends(threads, JVMTI_DISABLE);
    thread_list_deinit(threads, jni);
}
