/* A thread's state, its lock and its stack are asked for one after another. They belong together for certain if its CPU
 * time has not moved meanwhile. To drop all other looks would hide short waits, so one counts too if it agrees with an
 * earlier, certain look at that very stack. */
#include "agent/sampling/looks.h"

#include "agent/local_refs.h"
#include "base/cleanup.h"

enum { MOST_SURE_SIGHTINGS = 12 << 10 };

#define MANY_CLASSES UINT32_MAX /* for a stack that has been seen with locks of several */

#define WAIT_STATES                                                                                                    \
    (JVMTI_THREAD_STATE_SLEEPING | JVMTI_THREAD_STATE_PARKED | JVMTI_THREAD_STATE_IN_OBJECT_WAIT |                     \
     JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER)

bool looker_init(struct looker *looker, const struct sampling_context *context, const struct thread_list *threads,
                 JNIEnv *jni) {
    *looker = (struct looker){.context = context};
    carriers_init(&looker->carriers, context->vm, context->jvmti, jni);
    locks_init(&looker->locks, context, threads, jni);
    return tracer_init(&looker->tracer, context);
}

void looker_deinit(struct looker *looker, JNIEnv *jni) {
    locks_deinit(&looker->locks, jni);
    tracer_deinit(&looker->tracer);
    map_deinit(&looker->sure_sightings);
}

struct waiter looker_find_waiter(struct looker *looker, JNIEnv *jni, jthread thread) {
    jvmtiEnv *jvmti = looker->context->jvmti;
    jthread mounted = carriers_find_mounted(&looker->carriers, jni, thread);
    struct waiter waiter = {.thread = mounted ? mounted : thread, .is_virtual = mounted != NULL};
    if ((*jvmti)->GetThreadState(jvmti, waiter.thread, &waiter.state))
        waiter.state = JVMTI_THREAD_STATE_ALIVE | JVMTI_THREAD_STATE_RUNNABLE;
    return waiter;
}

/* What it is doing, if it does not run. To JVMTI, a thread that is blocked inside the JVM is runnable. */
static enum activity activity_of(jint state) {
    if (state & JVMTI_THREAD_STATE_SLEEPING)
        return ACTIVITY_SLEEPING;
    if (!(state & WAIT_STATES) && state & JVMTI_THREAD_STATE_IN_NATIVE)
        return ACTIVITY_IN_NATIVE;
    return ACTIVITY_WAITING;
}

/* A thread that has been woken keeps its state until it gets a CPU, which matters only where that takes long. */
static bool is_waiting(const struct look *look) {
    bool is_plain = look->waiter.state & WAIT_STATES && !look->is_starved;
    return is_plain || !task_is_runnable(&look->thread->task);
}

/* True if its stack is needed. */
static bool begin_look(struct looker *looker, JNIEnv *jni, struct look *look) {
    look->running = clock_thread_cpu(look->thread->task.tid);
    look->waiter = looker_find_waiter(looker, jni, look->thread->thread);
    if (!(look->waiter.state & JVMTI_THREAD_STATE_ALIVE)) {
        look->thread->is_gone = !look->waiter.is_virtual;
        return false;
    }
    if (!is_waiting(look))
        return false;
    look->sighting.activity = activity_of(look->waiter.state);
    struct lock_view lock;
    if (locks_find(&looker->locks, jni, &look->waiter, &lock)) {
        look->sighting = (struct sighting){ACTIVITY_LOCKED_OUT, STACK_UNKNOWN, lock.class};
        look->lock_key = lock.key;
    }
    return true;
}

static struct sighting recall(const struct looker *looker, uint32_t stack) {
    uint64_t known = map_get(&looker->sure_sightings, stack).number;
    return (struct sighting){(enum activity)(known >> 32), stack, (uint32_t)known};
}

static void remember(struct looker *looker, struct sighting sighting) {
    uint32_t earlier = recall(looker, sighting.stack).lock_class;
    if (earlier && sighting.lock_class != earlier)
        sighting.lock_class = sighting.lock_class ? MANY_CLASSES : earlier;
    map_remember(&looker->sure_sightings, MOST_SURE_SIGHTINGS, sighting.stack,
                 (uint64_t)sighting.activity << 32 | sighting.lock_class);
}

/* A safepoint gives the state with the stack, which settles the kind of wait, though not the lock. The thread may have
 * gone on to another wait by then, and that one counts. False if nothing is settled. */
static bool settle_by_snapshot(struct looker *looker, JNIEnv *jni, struct look *look, size_t index) {
    enum { KINDS = WAIT_STATES | JVMTI_THREAD_STATE_IN_NATIVE };
    const jvmtiStackInfo *snapshot = tracer_snapshot(&looker->tracer, index);
    if (!snapshot || !(snapshot->state & KINDS))
        return false;
    bool is_parked = snapshot->state & JVMTI_THREAD_STATE_PARKED;
    bool was_lock = look->sighting.activity == ACTIVITY_LOCKED_OUT;
    bool may_be_lock = is_parked ? locks_may_be_awaited(&looker->locks, jni, snapshot, was_lock)
                                 : snapshot->state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER;
    bool is_same_kind = (snapshot->state & KINDS) == (look->waiter.state & KINDS);
    if (is_same_kind && may_be_lock == was_lock)
        return true;
    look->waiter.state = snapshot->state;
    look->lock_key = 0;
    look->sighting =
        (struct sighting){may_be_lock ? ACTIVITY_LOCKED_OUT : activity_of(snapshot->state), STACK_UNKNOWN, 0};
    if (is_parked && may_be_lock)
        return false;
    return is_waiting(look);
}

static struct sighting judge(struct looker *looker, const struct look *look, bool is_settled) {
    struct sighting sighting = look->sighting;
    if (sighting.stack == STACK_UNKNOWN)
        return (struct sighting){0};
    if (look->has_stayed)
        remember(looker, sighting);
    struct sighting known = recall(looker, sighting.stack);
    if (!is_settled && known.activity != sighting.activity)
        return (struct sighting){0};
    /* The JVM does not name a monitor while that changes hands. */
    if (sighting.activity == ACTIVITY_LOCKED_OUT && !sighting.lock_class && known.lock_class != MANY_CLASSES)
        sighting.lock_class = known.lock_class;
    if (!look->has_stayed && sighting.lock_class != known.lock_class)
        sighting.lock_class = 0;
    return sighting;
}

static void finish_looks(struct looker *looker, JNIEnv *jni, struct look *const *batch, size_t count) {
    jthread threads[TRACER_MOST_THREADS];
    threads[0] = batch[0]->waiter.thread;
    for (size_t i = 1; i < count; i++)
        threads[i] = batch[i]->waiter.thread;
    tracer_take(&looker->tracer, threads, count);
    for (size_t i = 0; i < count; i++)
        batch[i]->has_stayed = clock_thread_cpu(batch[i]->thread->task.tid) == batch[i]->running;
    for (size_t i = 0; i < count; i++) {
        bool is_settled = batch[i]->has_stayed;
        if (!is_settled)
            is_settled = settle_by_snapshot(looker, jni, batch[i], i);
        batch[i]->sighting.stack = tracer_store(&looker->tracer, jni, i, &batch[i]->waiter);
        batch[i]->sighting = judge(looker, batch[i], is_settled);
    }
}

/* Returns how many of the looks it has dealt with. */
static size_t look_at_batch(struct looker *looker, JNIEnv *jni, struct look *looks, size_t count) {
    size_t most = tracer_batch_size(&looker->tracer);
    if (count > most)
        count = most;
    AUTO(local_refs) struct local_refs refs;
    if (!local_refs_init(&refs, jni, (jint)count * (LOCKS_LOCAL_REFS + 2)))
        return count;
    struct look *batch[TRACER_MOST_THREADS];
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        batch[size] = &looks[i];
        if (begin_look(looker, jni, &looks[i]))
            size++;
    }
    if (size)
        finish_looks(looker, jni, batch, size);
    return count;
}

void looker_look(struct looker *looker, JNIEnv *jni, struct look *looks, size_t count) {
    for (size_t done = 0; done < count;)
        done += look_at_batch(looker, jni, looks + done, count - done);
}
