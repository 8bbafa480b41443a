/* Names the JVM's own threads, such as the compilers' and the collector's, which JVMTI hides. For one thread at a time.
 */
#pragma once

#include "agent/hotspot/java_heap.h"
#include "agent/hotspot/management.h"
#include "base/map.h"

typedef void internal_thread_visitor(void *argument, uint32_t tid, const char *name);

/* The members are private. A zeroed struct may be given to deinit. */
struct internal_threads {
    struct management management;
    jint(JNICALL *count)(JNIEnv *jni, jobject unused);
    jint(JNICALL *times)(JNIEnv *jni, jobject unused, jobjectArray names, jlongArray times);
    bool lists_ended_threads;
    struct map named;   /* by tid, to enum lifetime */
    struct map visited; /* those of them that need no visit */
};

/* False if this JDK lacks the module java.management, or is not as expected. Deinit is needed either way. */
bool internal_threads_init(struct internal_threads *threads, const struct vm *vm, JavaVM *java_vm, jvmtiEnv *jvmti);
void internal_threads_deinit(struct internal_threads *threads);

/* All are visited again. */
void internal_threads_begin_anew(struct internal_threads *threads);

/* Visits those that have not been visited before. False if some are left for another time.
 *
 * It runs no Java code, but if there are new threads it allocates their names on the Java heap, if that has room. So it
 * must not be called at VMDeath, when the collector may have stopped. */
bool internal_threads_look(struct internal_threads *threads, JNIEnv *jni, const struct java_heap *heap,
                           internal_thread_visitor *visit, void *argument);
