/* The threads that `wall` follows. Threads tell of their own start and end; all else is for the sampler's thread. */
#pragma once

#include "agent/sampling/context.h"
#include "agent/sampling/task.h"

/* A thread's clocks at one moment, in nanoseconds. */
struct thread_clocks {
    uint64_t time, running, queued, paused;
};

struct followed_thread {
    struct followed_thread *older, *younger;
    jthread thread; /* a global reference */
    struct task task;
    jlong java_id;
    uint64_t start_time; /* 0 if it was there before */
    uint64_t next_look;  /* while it is young */

    struct thread_clocks clocks; /* when it was last known what it was doing */
    uint64_t sighting_time;
    struct sighting sighting;
    uint64_t lock_key;      /* tells the lock that it waits for from others; 0 if that is not known */
    bool is_in_object_wait; /* a notify turns that into a wait for the monitor, and does not wake it */
    uint8_t doubtful_looks; /* in a row, that have not found its lock's class */
    bool is_gone;           /* the kernel no longer knows it */
};

/* The members are private, but for `youngest`. */
struct thread_list {
    const struct sampling_context *context;
    struct followed_thread *youngest;
    struct map by_tid, by_java_id;
    jfieldID java_id;
    uint32_t own_tid;
    bool has_queue_times;
    unsigned spare_files;

    atomic_bool is_open;
    pthread_mutex_t lock; /* guards the news; never held across a call into the JVM */
    struct buffer news, old_news;
};

void thread_list_init(struct thread_list *threads, const struct sampling_context *context);
void thread_list_deinit(struct thread_list *threads, JNIEnv *jni);

/* Enters the threads that are there, but for the caller. False if this JVM does not tell their ids. */
bool thread_list_open(struct thread_list *threads, JNIEnv *jni);
void thread_list_close(struct thread_list *threads, JNIEnv *jni);

static inline bool thread_list_has_queue_times(const struct thread_list *threads) {
    return threads->has_queue_times;
}

/* For ThreadStart and ThreadEnd, on the thread itself. The first is true if the thread will be followed. */
bool thread_list_note_start(struct thread_list *threads, JNIEnv *jni, jthread thread);
void thread_list_note_end(struct thread_list *threads);

typedef void thread_list_farewell(void *argument, struct followed_thread *thread, const struct thread_clocks *last);

/* Enters the threads that have started, and takes out those that have ended, each after its farewell. */
void thread_list_update(struct thread_list *threads, JNIEnv *jni, thread_list_farewell *farewell, void *argument);
void thread_list_remove(struct thread_list *threads, JNIEnv *jni, struct followed_thread *thread);

/* NULL if there is none. */
static inline struct followed_thread *thread_list_find(const struct thread_list *threads, jlong java_id) {
    return map_get(&threads->by_java_id, (uint64_t)java_id).pointer;
}

jlong thread_list_java_id(const struct thread_list *threads, JNIEnv *jni, jthread thread);
