/* A parked thread's blocker is the inner synchronizer of its lock, and that knows its exclusive owner. */
#include "agent/sampling/locks.h"

#include "agent/hotspot/boot_classes.h"
#include "agent/jvmti_text.h"
#include "agent/local_refs.h"
#include "base/cleanup.h"

#define PACKAGE "Ljava/util/concurrent/locks/"

/* Other synchronizers, such as those of a latch or a semaphore, count as locks only while a thread owns them. */
static const struct {
    const char *blocker, *lock; /* the start of the one's signature, and all of the other's */
} known_locks[] = {
    {PACKAGE "ReentrantLock$", PACKAGE "ReentrantLock;"},
    {PACKAGE "ReentrantReadWriteLock$", PACKAGE "ReentrantReadWriteLock;"},
    {PACKAGE "StampedLock;", PACKAGE "StampedLock;"},
};

static bool may_allocate(const struct locks *locks) {
    return !locks->leaves_heap_alone && java_heap_has_room(locks->context->heap);
}

/* After a failure an exception may be pending. */
static void look_up_fields(struct locks *locks, JNIEnv *jni) {
    jclass ownable = boot_class_find(jni, "java/util/concurrent/locks/AbstractOwnableSynchronizer");
    if (!ownable)
        return;
    locks->owner = (*jni)->GetFieldID(jni, ownable, "exclusiveOwnerThread", "Ljava/lang/Thread;");
    if (!locks->owner)
        return;
    locks->ownable = (*jni)->NewGlobalRef(jni, ownable);
    jclass thread = boot_class_find(jni, "java/lang/Thread");
    if (thread && locks->ownable)
        locks->blocker = (*jni)->GetFieldID(jni, thread, "parkBlocker", "Ljava/lang/Object;");
}

/* From JDK 11 the JVM loads both classes as it starts. */
static void find_fields(struct locks *locks, JNIEnv *jni) {
    if (locks->has_sought_fields || (locks->context->vm->release < 11 && !may_allocate(locks)))
        return;
    locks->has_sought_fields = true;
    AUTO(local_refs) struct local_refs refs;
    if (local_refs_init(&refs, jni, 0))
        look_up_fields(locks, jni);
    (*jni)->ExceptionClear(jni);
}

void locks_init(struct locks *locks, const struct sampling_context *context, const struct thread_list *threads,
                JNIEnv *jni) {
    *locks = (struct locks){.context = context, .threads = threads};
    locks->knows_monitors = monitors_init(&locks->monitors, context->vm, context->java_vm, context->jvmti);
    find_fields(locks, jni);
}

void locks_deinit(struct locks *locks, JNIEnv *jni) {
    monitors_deinit(&locks->monitors, jni);
    if (locks->ownable)
        (*jni)->DeleteGlobalRef(jni, locks->ownable);
    buffer_deinit(&locks->signature);
    map_deinit(&locks->parking_methods);
    *locks = (struct locks){0};
}

static void identify(const struct locks *locks, const char *signature, jint hash, struct lock_view *view) {
    view->class = stack_table_add_signature(locks->context->stacks, signature);
    view->key = hash_text((uint32_t)hash, signature) | 1;
}

static void find_monitor(struct locks *locks, JNIEnv *jni, jthread thread, struct lock_view *view) {
    struct monitor monitor;
    buffer_clear(&locks->signature);
    if (!monitors_find(&locks->monitors, jni, thread_list_java_id(locks->threads, jni, thread), &monitor,
                       &locks->signature))
        return;
    identify(locks, buffer_text(&locks->signature), monitor.hash, view);
    view->holder_id = monitor.holder;
}

/* NULL if it is none of them. */
static const char *known_lock(const char *blocker) {
    for (size_t i = 0; i < ARRAY_LENGTH(known_locks); i++)
        if (!strncmp(blocker, known_locks[i].blocker, strlen(known_locks[i].blocker)))
            return known_locks[i].lock;
    return NULL;
}

static bool find_synchronizer(struct locks *locks, JNIEnv *jni, jthread thread, struct lock_view *view) {
    find_fields(locks, jni);
    jvmtiEnv *jvmti = locks->context->jvmti;
    jobject blocker = locks->blocker ? (*jni)->GetObjectField(jni, thread, locks->blocker) : NULL;
    if (!blocker)
        return false;
    if ((*jni)->IsInstanceOf(jni, blocker, locks->ownable))
        view->holder = (*jni)->GetObjectField(jni, blocker, locks->owner);
    AUTO(jvmti_text) struct jvmti_text signature = {jvmti, NULL};
    if ((*jvmti)->GetClassSignature(jvmti, (*jni)->GetObjectClass(jni, blocker), &signature.text, NULL))
        return false;
    const char *lock = known_lock(signature.text);
    if (!lock && !view->holder)
        return false;
    jint hash = 0;
    (*jvmti)->GetObjectHashCode(jvmti, blocker, &hash);
    identify(locks, lock ? lock : signature.text, hash, view);
    if (view->holder)
        view->holder_id = thread_list_java_id(locks->threads, jni, view->holder);
    return true;
}

bool locks_find(struct locks *locks, JNIEnv *jni, const struct waiter *waiter, struct lock_view *view) {
    *view = (struct lock_view){0};
    if (waiter->state & JVMTI_THREAD_STATE_PARKED)
        return find_synchronizer(locks, jni, waiter->thread, view);
    if (!(waiter->state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER))
        return false;
    if (!waiter->is_virtual && locks->knows_monitors && may_allocate(locks))
        find_monitor(locks, jni, waiter->thread, view);
    return true;
}

static void add_parking_methods(struct locks *locks, JNIEnv *jni, const char *class_name) {
    jvmtiEnv *jvmti = locks->context->jvmti;
    jclass class = boot_class_find(jni, class_name);
    (*jni)->ExceptionClear(jni);
    jint count;
    jmethodID *methods;
    if (!class || (*jvmti)->GetClassMethods(jvmti, class, &count, &methods))
        return;
    for (jint i = 0; i < count; i++)
        map_remember(&locks->parking_methods, SIZE_MAX, (uintptr_t)methods[i], 1);
    jvmti_free(jvmti, methods);
}

bool locks_may_be_awaited(struct locks *locks, JNIEnv *jni, const jvmtiStackInfo *stack, bool if_unknown) {
    enum { DEEPEST = 2 }; /* below Unsafe.park and LockSupport.park */
    if (!locks->parking_methods.count) {
        if (!may_allocate(locks))
            return if_unknown;
        add_parking_methods(locks, jni, "java/util/concurrent/locks/AbstractQueuedSynchronizer");
        add_parking_methods(locks, jni, "java/util/concurrent/locks/AbstractQueuedLongSynchronizer");
        add_parking_methods(locks, jni, "java/util/concurrent/locks/StampedLock");
    }
    for (jint i = 0; i < stack->frame_count && i <= DEEPEST; i++)
        if (map_get(&locks->parking_methods, (uintptr_t)stack->frame_buffer[i].method).number)
            return true;
    return false;
}

void locks_leave_heap_alone(struct locks *locks) {
    locks->leaves_heap_alone = true;
}
