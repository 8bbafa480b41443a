/* Only the sampler's thread starts and stops the parts, so they need no lock among themselves. */
#include "agent/sampling/sampling.h"

#include "agent/local_refs.h"
#include "agent/log.h"
#include "agent/sampling/agent_thread.h"
#include "base/cleanup.h"

#define LONGEST_SLEEP (500 * MILLISECOND)
#define LONGEST_SLEEP_WITH_SURVIVORS (200 * MILLISECOND)
#define PATIENCE (2 * SECOND)

void sampling_init(struct sampling *sampling, struct sampling_context context, struct agent_files *files,
                   atomic_uint *last_number) {
    *sampling = (struct sampling){.context = context, .lock = PTHREAD_MUTEX_INITIALIZER};
    sampling->context.log = &sampling->log;
    sampling->context.heap = &sampling->heap;
    sampling->context.stacks = &sampling->stacks;
    sample_log_init(&sampling->log, files);
    stack_table_init(&sampling->stacks, context.jvmti, context.vm, &sampling->log, context.pauses, last_number);
    wall_init(&sampling->wall, &sampling->context);
    allocations_init(&sampling->allocations, &sampling->context);
}

void sampling_deinit(struct sampling *sampling, JNIEnv *jni) {
    allocations_deinit(&sampling->allocations, jni);
    wall_deinit(&sampling->wall, jni);
    stack_table_deinit(&sampling->stacks);
    sample_log_deinit(&sampling->log);
    alarm_release(sampling->alarm);
}

void sampling_add_wishes(struct sampling *sampling, uint64_t seats, const struct sampling_wishes *wishes,
                         bool is_loud) {
    SCOPE_LOCK(&sampling->lock);
    if (!seats)
        sampling_wishes_merge(&sampling->of_user, wishes);
    for (unsigned seat = 0; seat < SAMPLING_SEATS; seat++)
        if (seats >> seat & 1)
            sampling->by_seat[seat] = *wishes;
    sampling->is_loud |= is_loud && sampling_wishes_any(wishes);
}

void sampling_drop_wishes(struct sampling *sampling, uint64_t seats) {
    if (seats)
        sampling_add_wishes(sampling, seats, &(struct sampling_wishes){0}, false);
}

void sampling_drop_all_wishes(struct sampling *sampling) {
    SCOPE_LOCK(&sampling->lock);
    sampling->of_user = (struct sampling_wishes){0};
    memset(sampling->by_seat, 0, sizeof sampling->by_seat);
}

/* With the lock held. */
static struct sampling_wishes all_wishes(const struct sampling *sampling) {
    struct sampling_wishes wishes = sampling->of_user;
    for (size_t seat = 0; seat < SAMPLING_SEATS; seat++)
        sampling_wishes_merge(&wishes, &sampling->by_seat[seat]);
    return sampling->is_full ? (struct sampling_wishes){.keeps_thread = wishes.keeps_thread} : wishes;
}

static struct sampling_wishes current_wishes(struct sampling *sampling) {
    SCOPE_LOCK(&sampling->lock);
    return all_wishes(sampling);
}

static bool needs_thread(const struct sampling_wishes *wishes) {
    return sampling_wishes_any(wishes) || wishes->keeps_thread;
}

bool sampling_is_monitored(struct sampling *sampling) {
    return current_wishes(sampling).keeps_thread;
}

/* What is to be done about the thread, of which `has_thread` then says that it has been. */
enum thread_need { THREAD_NONE, THREAD_TO_START, THREAD_TO_KEEP };

static enum thread_need claim_thread(struct sampling *sampling) {
    SCOPE_LOCK(&sampling->lock);
    if (sampling->has_thread)
        return THREAD_TO_KEEP;
    struct sampling_wishes wishes = all_wishes(sampling);
    sampling->has_thread = needs_thread(&wishes);
    return sampling->has_thread ? THREAD_TO_START : THREAD_NONE;
}

static void write_settings(struct sampling *sampling) {
    AUTO(buffer) struct buffer record = {0};
    sampling->losses = sample_log_losses(&sampling->log);
    sampling_append_settings(&record, sample_log_now(&sampling->log), &sampling->settings);
    sample_log_append(&sampling->log, &record);
}

static bool prepare_for_thread(struct sampling *sampling) {
    if (sampling->alarm)
        return true;
    java_heap_init(&sampling->heap, sampling->context.vm);
    sampling->alarm = alarm_create();
    return sampling->alarm != NULL;
}

/* Returns what is lacking. */
static unsigned start_thread(struct sampling *sampling, JNIEnv *jni, jvmtiStartFunction run) {
    if (!prepare_for_thread(sampling))
        return LACKS_SAMPLER;
    sampling->counted_bytes = java_heap_counted_bytes(&sampling->heap);
    if (!java_heap_has_room(&sampling->heap))
        return LACKS_HEAP_ROOM;
    alarm_share(sampling->alarm);
    if (agent_thread_start(sampling->context.jvmti, jni, "perf-jvm sampler", run, sampling->alarm))
        return 0;
    alarm_release(sampling->alarm);
    return LACKS_SAMPLER;
}

static void do_without_thread(struct sampling *sampling, unsigned lacks) {
    bool is_new = lacks != sampling->settings.lacks;
    sampling->settings = (struct sampling_settings){current_wishes(sampling), lacks};
    write_settings(sampling);
    sampling->settings.wishes = (struct sampling_wishes){0};
    sample_log_flush(&sampling->log, &(struct error){0});
    if (sampling->is_loud && is_new && lacks == LACKS_HEAP_ROOM)
        log_line("the heap is nearly full; wall, lock, alloc and live start when it has room for the sampler's thread");
    else if (sampling->is_loud && is_new)
        log_line("the JVM cannot start the sampler's thread; going on without wall, lock, alloc and live");
    SCOPE_LOCK(&sampling->lock);
    sampling->has_thread = false;
}

void sampling_settle(struct sampling *sampling, JNIEnv *jni, jvmtiStartFunction run) {
    enum thread_need need = claim_thread(sampling);
    unsigned lacks = need == THREAD_TO_START ? start_thread(sampling, jni, run) : 0;
    sampling->awaits_room = lacks == LACKS_HEAP_ROOM;
    if (lacks)
        do_without_thread(sampling, lacks);
    else if (need != THREAD_NONE)
        alarm_ask(sampling->alarm, PATIENCE);
}

static bool are_same(const struct sampling_wishes *a, const struct sampling_wishes *b) {
    return a->wall_interval == b->wall_interval && a->alloc_interval == b->alloc_interval &&
           a->has_holders == b->has_holders && a->has_survivors == b->has_survivors;
}

static unsigned follow_with_allocations(struct sampling *sampling, JNIEnv *jni, const struct sampling_wishes *wishes) {
    unsigned lacks = allocations_follow(&sampling->allocations, jni, wishes, sampling->context.allocation_handlers);
    unsigned to_tell = sampling->is_loud ? lacks & ~sampling->settings.lacks : 0;
    if (to_tell & LACKS_ALLOC_EVENT)
        log_line("alloc and live need JDK 11 or later; going on without them");
    if (to_tell & LACKS_ALLOC_CAPABILITY)
        log_line("another agent samples allocations, and only one can; going on without alloc and live");
    if (to_tell & LACKS_WEAK_REFERENCES)
        log_line("live would make generational ZGC keep garbage; going on without live");
    if (to_tell & LACKS_G1_REGIONS)
        log_unknown_jvm("live");
    return lacks;
}

/* Starts, changes and stops the parts. */
static void follow_wishes(struct sampling *sampling, JNIEnv *jni, const struct sampling_wishes *wishes) {
    unsigned lacks = follow_with_allocations(sampling, jni, wishes);
    lacks |= wall_follow(&sampling->wall, jni, wishes);
    if (sampling->is_loud && lacks & ~sampling->settings.lacks & LACKS_THREAD_IDS)
        log_unknown_jvm("wall and lock");
    sampling->settings = (struct sampling_settings){*wishes, lacks};
    write_settings(sampling);
}

static void flush(struct sampling *sampling) {
    pauses_flush(sampling->context.pauses);
    struct error error;
    if (sample_log_flush(&sampling->log, &error) || sampling->is_full)
        return;
    if (sampling->is_loud)
        log_line("%s; no more samples are taken", error.text);
    SCOPE_LOCK(&sampling->lock);
    sampling->is_full = true;
}

/* A wish may have come since the parts were stopped. */
static bool try_to_retire(struct sampling *sampling) {
    stack_table_empty(&sampling->stacks);
    SCOPE_LOCK(&sampling->lock);
    struct sampling_wishes wishes = all_wishes(sampling);
    sampling->has_thread = needs_thread(&wishes);
    return !sampling->has_thread;
}

static uint64_t not_after(uint64_t time, uint64_t latest) {
    return time < latest ? time : latest;
}

uint64_t sampling_step(struct sampling *sampling, JNIEnv *jni, bool is_asked) {
    uint64_t latest =
        clock_now() + (sampling->settings.wishes.has_survivors ? LONGEST_SLEEP_WITH_SURVIVORS : LONGEST_SLEEP);
    if (!is_asked && pauses_is_collecting(sampling->context.pauses))
        return not_after(wall_step_in_pause(&sampling->wall), latest);
    AUTO(local_refs) struct local_refs refs;
    if (!local_refs_init(&refs, jni, 0))
        return latest;
    struct sampling_wishes wishes = current_wishes(sampling);
    if (!are_same(&wishes, &sampling->settings.wishes))
        follow_wishes(sampling, jni, &wishes);
    else if (sampling->losses != sample_log_losses(&sampling->log) && sampling_wishes_any(&wishes))
        write_settings(sampling);
    uint64_t next = wall_step(&sampling->wall, jni, is_asked);
    allocations_step(&sampling->allocations, jni, is_asked);
    flush(sampling);
    if (sampling_wishes_any(&wishes))
        return not_after(next, latest);
    if (!wishes.keeps_thread && !java_heap_has_room(&sampling->heap))
        agent_thread_drop_locals(sampling->context.jvmti, jni);
    if (try_to_retire(sampling))
        return 0;
    return wishes.keeps_thread ? latest : clock_now();
}

void sampling_begin_anew(struct sampling *sampling) {
    sample_log_begin_anew(&sampling->log);
    SCOPE_LOCK(&sampling->lock);
    sampling->is_full = false;
}

void sampling_note_thread_start(struct sampling *sampling, JNIEnv *jni, jthread thread) {
    if (wall_note_thread_start(&sampling->wall, jni, thread))
        alarm_ring(sampling->alarm);
}

void sampling_note_thread_end(struct sampling *sampling) {
    wall_note_thread_end(&sampling->wall);
}
