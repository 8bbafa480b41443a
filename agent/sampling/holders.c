/* A holder's stack counts if the same thread holds the lock before and after it is taken, or if that has once been so
 * for this very stack and class of lock. */
#include "agent/sampling/holders.h"

#include "agent/local_refs.h"
#include "base/cleanup.h"

enum { MOST_ATTEMPTS = 3, MOST_ASKED = 4, MOST_HOLDING_STACKS = 12 << 10 };

#define TIME_TO_CHANGE_HANDS (100 * MICROSECOND)

/* The threads that were last seen waiting for one lock. */
struct queue {
    struct followed_thread *const *threads;
    size_t count;
};

struct inquiry {
    struct map *holding_stacks;
    struct looker *looker;
    const struct thread_list *threads;
    JNIEnv *jni;
    struct queue queue;
};

void holders_deinit(struct holders *holders) {
    buffer_deinit(&holders->waiters);
    buffer_deinit(&holders->entries);
    buffer_deinit(&holders->written);
    map_deinit(&holders->holding_stacks);
}

enum lock_news { LOCK_FOUND, LOCK_UNCLEAR, LOCK_HAS_NO_HOLDER, LOCK_HAS_NO_WAITER };

/* The lock is reached through a thread that still waits for it. */
static enum lock_news view_lock(const struct inquiry *inquiry, struct lock_view *view) {
    enum lock_news news = inquiry->queue.count > MOST_ASKED ? LOCK_UNCLEAR : LOCK_HAS_NO_WAITER;
    for (size_t i = 0; i < inquiry->queue.count && i < MOST_ASKED; i++) {
        const struct followed_thread *thread = inquiry->queue.threads[i];
        struct waiter waiter = looker_find_waiter(inquiry->looker, inquiry->jni, thread->thread);
        if (!locks_find(&inquiry->looker->locks, inquiry->jni, &waiter, view))
            continue;
        if (!view->key)
            return LOCK_UNCLEAR;
        if (view->key == thread->lock_key && view->holder_id < 1)
            return LOCK_HAS_NO_HOLDER;
        if (view->key == thread->lock_key && view->holder_id != thread->java_id)
            return LOCK_FOUND;
    }
    return news;
}

/* Returns the thread whose stack it is, which may be one that the holder carries. */
static struct waiter take_stack(const struct inquiry *inquiry, jthread holder) {
    struct looker *looker = inquiry->looker;
    struct waiter target = {.thread = holder,
                            .is_virtual = carriers_is_virtual(&looker->carriers, inquiry->jni, holder)};
    if (!target.is_virtual)
        target = looker_find_waiter(looker, inquiry->jni, holder);
    tracer_take(&looker->tracer, &target.thread, 1);
    return target;
}

static bool still_holds(const struct inquiry *inquiry, jlong holder_id) {
    struct lock_view view;
    return view_lock(inquiry, &view) == LOCK_FOUND && view.holder_id == holder_id;
}

/* Sets the holding's thread and stack, if they can be told. */
static void describe_holder(const struct inquiry *inquiry, const struct lock_view *lock, struct holding *holding) {
    const struct followed_thread *holder = thread_list_find(inquiry->threads, lock->holder_id);
    if (holder && sighting_is_wait(&holder->sighting) && clock_thread_cpu(holder->task.tid) == holder->clocks.running) {
        holding->tid = holder->task.tid;
        holding->stack = holder->sighting.stack;
        return;
    }
    if (!holder && !lock->holder)
        return;
    struct waiter target = take_stack(inquiry, holder ? holder->thread : lock->holder);
    bool is_sure = still_holds(inquiry, lock->holder_id);
    uint32_t stack = tracer_store(&inquiry->looker->tracer, inquiry->jni, 0, &target);
    uint64_t key = (uint64_t)stack << 32 | lock->class;
    if (is_sure)
        map_remember(inquiry->holding_stacks, MOST_HOLDING_STACKS, key, 1);
    if (!is_sure && !map_get(inquiry->holding_stacks, key).number)
        return;
    holding->tid = holder ? holder->task.tid : 0;
    holding->stack = stack;
}

static enum lock_news attempt(const struct inquiry *inquiry, struct holding *holding) {
    AUTO(local_refs) struct local_refs refs;
    if (!local_refs_init(&refs, inquiry->jni, 2 * MOST_ASKED * (LOCKS_LOCAL_REFS + 1)))
        return LOCK_UNCLEAR;
    struct lock_view lock;
    enum lock_news news = view_lock(inquiry, &lock);
    if (news == LOCK_FOUND)
        describe_holder(inquiry, &lock, holding);
    return news;
}

static void append_holding(const struct inquiry *inquiry, struct buffer *out) {
    const struct followed_thread *first = inquiry->queue.threads[0];
    struct holding holding = {first->sighting.lock_class, (uint32_t)inquiry->queue.count, 0, STACK_UNKNOWN};
    enum lock_news news = LOCK_UNCLEAR;
    for (int i = 0; i < MOST_ATTEMPTS && first->lock_key && holding.stack == STACK_UNKNOWN; i++) {
        if (i) {
            struct timespec pause = clock_timespec(TIME_TO_CHANGE_HANDS);
            nanosleep(&pause, NULL);
        }
        news = attempt(inquiry, &holding);
        if (news == LOCK_HAS_NO_WAITER)
            return;
    }
    if (news == LOCK_HAS_NO_HOLDER)
        holding.stack = STACK_OF_NO_HOLDER;
    sampling_append_holding(out, &holding);
}

static int compare_locks(const void *left, const void *right) {
    const struct followed_thread *a = *(struct followed_thread *const *)left,
                                 *b = *(struct followed_thread *const *)right;
    if (a->lock_key != b->lock_key)
        return a->lock_key < b->lock_key ? -1 : 1;
    return (a->sighting.lock_class > b->sighting.lock_class) - (a->sighting.lock_class < b->sighting.lock_class);
}

static struct queue list_waiters(struct buffer *list, const struct thread_list *threads) {
    buffer_clear(list);
    for (struct followed_thread *thread = threads->youngest; thread; thread = thread->older)
        if (thread->sighting.activity == ACTIVITY_LOCKED_OUT)
            BUFFER_APPEND(list, struct followed_thread *, thread);
    size_t count = list->size / sizeof(struct followed_thread *);
    if (count)
        qsort(list->data, count, sizeof(struct followed_thread *), compare_locks);
    return (struct queue){(struct followed_thread *const *)list->data, count};
}

static void append_if_changed(struct holders *holders, uint64_t time, struct buffer *out) {
    struct buffer entries = holders->entries;
    bool is_same = entries.size == holders->written.size &&
                   (!entries.size || !memcmp(entries.data, holders->written.data, entries.size));
    if (is_same || entries.failed)
        return;
    size_t offset = record_begin(out, SIDECAR_HOLDERS, time);
    buffer_append(out, entries.data, entries.size);
    record_end(out, offset, 0);
    holders->entries = holders->written;
    holders->written = entries;
}

void holders_look(struct holders *holders, struct looker *looker, const struct thread_list *threads, JNIEnv *jni,
                  struct buffer *out) {
    uint64_t time = sample_log_now(looker->context->log);
    buffer_clear(&holders->entries);
    struct queue rest = list_waiters(&holders->waiters, threads);
    while (rest.count) {
        struct queue queue = {rest.threads, 1};
        while (queue.count < rest.count && !compare_locks(&rest.threads[0], &rest.threads[queue.count]))
            queue.count++;
        append_holding(&(struct inquiry){&holders->holding_stacks, looker, threads, jni, queue}, &holders->entries);
        rest = (struct queue){rest.threads + queue.count, rest.count - queue.count};
    }
    append_if_changed(holders, time, out);
}

void holders_end(struct holders *holders, uint64_t time, struct buffer *out) {
    buffer_clear(&holders->entries);
    append_if_changed(holders, time, out);
}
