/* Writes threads' whole names to the sidecar; the kernel keeps only 15 bytes, and calls the main thread "java". */
#pragma once

#include <stdatomic.h>

#include "agent/hotspot/internal_threads.h"
#include "agent/hotspot/rename_hook.h"
#include "agent/hotspot/thread_ids.h"
#include "agent/rename_log.h"

/* The members are private. */
struct thread_log {
    JavaVM *java_vm;
    jvmtiEnv *jvmti;
    const struct vm *vm;
    struct agent_files *files;

    bool is_thorough, has_begun, has_hook; /* for the entry points and VMInit */
    struct thread_ids ids;                 /* for the hook */
    struct rename_log renames;
    struct java_heap heap; /* once it has begun */

    atomic_bool wants_all;      /* of the JVM's own threads, at the next look */
    _Atomic uint64_t next_look; /* by clock_now; the thread that sets it to UINT64_MAX has the use of the rest */
    uint64_t pause;
    struct internal_threads internal;
};

void thread_log_init(struct thread_log *log, JavaVM *java_vm, jvmtiEnv *jvmti, const struct vm *vm,
                     struct agent_files *files);
void thread_log_deinit(struct thread_log *log);

/* From the next catching up, it also follows renames and the JVM's own threads. */
void thread_log_be_thorough(struct thread_log *log);

/* Once the JVM is up: writes the threads that are there. The hook is to call thread_log_renamed. */
void thread_log_catch_up(struct thread_log *log, JNIEnv *jni, rename_function *hook);

/* The next catching up also writes those of the JVM's own threads that have been written before. */
static inline void thread_log_begin_anew(struct thread_log *log) {
    log->wants_all = true;
}

/* For ThreadStart, on the thread itself. */
void thread_log_started(struct thread_log *log, JNIEnv *jni, jthread thread);

void thread_log_renamed(struct thread_log *log, JNIEnv *jni, jthread thread, jstring name);

/* No event tells of the JVM's own threads, so they are looked for now and then. */
bool thread_log_is_look_due(const struct thread_log *log);

/* Looks now, unless another thread is at it. Not at VMDeath. */
void thread_log_look(struct thread_log *log, JNIEnv *jni);

/* Writes the renames that wait. */
void thread_log_flush(struct thread_log *log);

/* Gives the JVM its own function back. `jni` may be NULL before the JVM is up. */
void thread_log_stop(struct thread_log *log, JNIEnv *jni);

/* The thread's name, to be freed with jvmti_free; NULL before the JVM is up. */
char *threads_java_name(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread);

/* The kernel's id for the calling thread. */
uint32_t threads_current_id(void);
