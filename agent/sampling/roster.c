/* A thread reads its own clocks when it starts and ends, so even one that no tick meets is accounted for. */
#include "agent/sampling/roster.h"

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

void roster_init(struct roster *roster, const struct sampling_context *context) {
    *roster = (struct roster){.context = context, .lock = PTHREAD_MUTEX_INITIALIZER};
}

static struct thread_clocks read_clocks(const struct roster *roster, uint32_t tid) {
    struct thread_clocks clocks = {.time = clock_now(), .running = clock_thread_cpu(tid)};
    clocks.paused = pauses_clock(roster->context->pauses);
    if (roster->has_queue_times)
        task_read_queue_time(&(struct task){.tid = tid}, &clocks.queued);
    return clocks;
}

static bool post(struct roster *roster, jthread thread) {
    struct news news = {.tid = threads_current_id(), .thread = thread};
    news.clocks = read_clocks(roster, news.tid);
    SCOPE_LOCK(&roster->lock);
    if (!roster->is_open || roster->news.size >= MOST_NEWS * sizeof news || !buffer_reserve(&roster->news, sizeof news))
        return false;
    buffer_append(&roster->news, &news, sizeof news);
    return true;
}

bool roster_note_start(struct roster *roster, JNIEnv *jni, jthread thread) {
    if (!roster->is_open)
        return false;
    jthread kept = (*jni)->NewGlobalRef(jni, thread);
    if (!kept)
        return false;
    if (post(roster, kept))
        return true;
    (*jni)->DeleteGlobalRef(jni, kept);
    return false;
}

void roster_note_end(struct roster *roster) {
    if (roster->is_open)
        post(roster, NULL);
}

jlong roster_java_id(const struct roster *roster, JNIEnv *jni, jthread thread) {
    return (*jni)->GetLongField(jni, thread, roster->java_id);
}

void roster_remove(struct roster *roster, JNIEnv *jni, struct followed_thread *thread) {
    map_remove(&roster->by_tid, thread->task.tid);
    map_remove(&roster->by_java_id, (uint64_t)thread->java_id);
    if (thread->older)
        thread->older->younger = thread->younger;
    if (thread->younger)
        thread->younger->older = thread->older;
    else
        roster->youngest = thread->older;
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
static void enter(struct roster *roster, JNIEnv *jni, const struct news *news, bool has_just_started) {
    bool is_wanted = news->tid != roster->own_tid && !map_get(&roster->by_tid, news->tid).pointer;
    struct followed_thread *thread = is_wanted ? malloc(sizeof *thread) : NULL;
    if (!thread) {
        (*jni)->DeleteGlobalRef(jni, news->thread);
        return;
    }
    *thread = (struct followed_thread){.older = roster->youngest,
                                       .thread = news->thread,
                                       .task = {.tid = news->tid, .spare_files = &roster->spare_files},
                                       .java_id = roster_java_id(roster, jni, news->thread),
                                       .start_time = has_just_started ? news->clocks.time : 0,
                                       .clocks = news->clocks};
    if (thread->older)
        thread->older->younger = thread;
    roster->youngest = thread;
    if (!index_thread(&roster->by_tid, thread->task.tid, thread) ||
        !index_thread(&roster->by_java_id, (uint64_t)thread->java_id, thread))
        roster_remove(roster, jni, thread);
}

static void enter_present(struct roster *roster, JNIEnv *jni, uint32_t tid, jthread thread) {
    if (!tid)
        return;
    struct news news = {.tid = tid, .clocks = read_clocks(roster, tid)};
    if (news.clocks.running != UINT64_MAX)
        news.thread = (*jni)->NewGlobalRef(jni, thread);
    if (news.thread)
        enter(roster, jni, &news, false);
}

static void enter_all_present(struct roster *roster, JNIEnv *jni, const struct thread_ids *ids) {
    jvmtiEnv *jvmti = roster->context->jvmti;
    AUTO(local_refs) struct local_refs refs;
    jint count;
    jthread *threads;
    if (!local_refs_init(&refs, jni, 0) || (*jvmti)->GetAllThreads(jvmti, &count, &threads))
        return;
    local_refs_reserve(&refs, count);
    AUTO_CLOSE int memory = thread_ids_open_memory();
    for (jint i = 0; i < count; i++)
        enter_present(roster, jni, thread_ids_read(ids, memory, jni, threads[i]), threads[i]);
    jvmti_free(jvmti, threads);
}

static void listen_for_ends(const struct roster *roster, jvmtiEventMode mode) {
    jvmtiEnv *jvmti = roster->context->jvmti;
    (*jvmti)->SetEventNotificationMode(jvmti, mode, JVMTI_EVENT_THREAD_END, NULL);
}

bool roster_open(struct roster *roster, JNIEnv *jni) {
    struct thread_ids ids;
    roster->java_id = thread_ids_find_java_id(jni);
    if (!roster->java_id || !thread_ids_init(&ids, roster->context->vm, jni))
        return false;
    roster->own_tid = threads_current_id();
    roster->has_queue_times = task_has_queue_times();
    roster->spare_files = task_count_spare_files();
    listen_for_ends(roster, JVMTI_ENABLE);
    roster->is_open = true;
    enter_all_present(roster, jni, &ids);
    return true;
}

static void take_news(struct roster *roster) {
    SCOPE_LOCK(&roster->lock);
    struct buffer empty = roster->old_news;
    buffer_clear(&empty);
    roster->old_news = roster->news;
    roster->news = empty;
}

void roster_update(struct roster *roster, JNIEnv *jni, roster_farewell *farewell, void *argument) {
    take_news(roster);
    const struct news *list = (const struct news *)roster->old_news.data;
    for (size_t i = 0; i < roster->old_news.size / sizeof *list; i++) {
        if (list[i].thread) {
            enter(roster, jni, &list[i], true);
            continue;
        }
        struct followed_thread *thread = map_get(&roster->by_tid, list[i].tid).pointer;
        /* The id may have been that of an earlier thread, when the roster was opened. */
        if (!thread || (!thread->start_time && list[i].clocks.time < thread->clocks.time && !thread->sighting_time))
            continue;
        if (farewell)
            farewell(argument, thread, &list[i].clocks);
        roster_remove(roster, jni, thread);
    }
}

void roster_deinit(struct roster *roster, JNIEnv *jni) {
    roster->is_open = false;
    roster_update(roster, jni, NULL, NULL);
    while (roster->youngest)
        roster_remove(roster, jni, roster->youngest);
    map_deinit(&roster->by_tid);
    map_deinit(&roster->by_java_id);
    buffer_deinit(&roster->old_news);
    SCOPE_LOCK(&roster->lock);
    buffer_deinit(&roster->news);
}

void roster_close(struct roster *roster, JNIEnv *jni) {
    listen_for_ends(roster, JVMTI_DISABLE);
    roster_deinit(roster, jni);
}
