/* Each object has a weak reference, except a humongous one under G1, which that would keep alive.
 *
 * An object that is still there has survived only if a collection has looked at it. Where each collection is one pause,
 * their count tells. A concurrent one spares the objects that were made after it began, and no event says when that
 * was. But once a younger object has gone, an older one has been looked at. Canaries see to it that there always is
 * such a younger object. */
#include "agent/sampling/survivors.h"

#include "agent/hotspot/weak_refs.h"
#include "base/cleanup.h"
#include "format/sidecar.h"

#define BETWEEN_LOOKS (150 * MILLISECOND)
#define BETWEEN_SWEEPS SECOND /* at most: a collection of old objects alone leaves the canaries */

struct followed {
    jweak ref; /* NULL for a humongous object */
    struct humongous_id humongous;
    uint64_t id;          /* 0 once it is no longer followed */
    uint64_t collections; /* that had begun when it was made */
    struct allocation allocation;
    unsigned halvings;
    bool is_written; /* as a survivor */
    bool has_changed;
};

#define for_each_followed(object, buffer)                                                                              \
    for (struct followed *object = (void *)(buffer)->data;                                                             \
         object && (uint8_t *)object < (buffer)->data + (buffer)->size; object++)

/* A survivors record that is being built. */
struct news {
    struct buffer record;
    uint64_t time;
};

static void news_deinit(struct news *news) {
    buffer_deinit(&news->record);
}

static void news_add(struct news *news, struct survivor_entry entry) {
    if (!news->record.size)
        record_begin(&news->record, SIDECAR_SURVIVORS, news->time);
    allocations_append_survivor(&news->record, news->time, &entry);
    record_end(&news->record, 0, 0);
}

void survivors_init(struct survivors *survivors, const struct sampling_context *context) {
    *survivors = (struct survivors){.context = context, .lock = PTHREAD_MUTEX_INITIALIZER};
}

/* A young collection of generational ZGC keeps all that has a weak reference, and moves the objects, so that there is
 * no other way to follow them. */
unsigned survivors_start(struct survivors *survivors) {
    const struct java_heap *heap = survivors->context->heap;
    if (heap->collector == COLLECTOR_GENERATIONAL_Z)
        return LACKS_WEAK_REFERENCES;
    if (heap->collector == COLLECTOR_G1 && !g1_heap_can_list(&heap->g1))
        return LACKS_G1_REGIONS;
    survivors->halvings = 0;
    survivors->tested_below = 0;
    survivors->first_collections = java_heap_collections(heap);
    survivors->last_look = 0;
    survivors->has_written = false;
    SCOPE_LOCK(&survivors->lock);
    survivors->is_on = true;
    return 0;
}

static bool wins_halvings(struct survivors *survivors, unsigned halvings) {
    return dice_win(&survivors->dice, 1 / (double)(UINT64_C(1) << halvings));
}

static bool try_to_arrive(struct survivors *survivors, struct followed *object) {
    SCOPE_LOCK(&survivors->lock);
    if (!survivors->is_on || !buffer_reserve(&survivors->arrivals, sizeof *object))
        return false;
    survivors->last_id++;
    object->id = survivors->last_id;
    object->collections = java_heap_collections(survivors->context->heap);
    buffer_append(&survivors->arrivals, object, sizeof *object);
    return true;
}

static void release(const struct followed *object, JNIEnv *jni) {
    if (object->ref)
        (*jni)->DeleteWeakGlobalRef(jni, object->ref);
}

static bool identify(const struct survivors *survivors, JNIEnv *jni, jobject object, struct followed *followed) {
    if (g1_heap_is_humongous(&survivors->context->heap->g1, followed->allocation.size))
        return g1_heap_identify(survivors->context->jvmti, object, &followed->humongous);
    followed->ref = (*jni)->NewWeakGlobalRef(jni, object);
    if (!followed->ref)
        (*jni)->ExceptionClear(jni);
    return followed->ref != NULL;
}

void survivors_add(struct survivors *survivors, JNIEnv *jni, jobject object, const struct allocation *allocation) {
    struct followed followed = {.allocation = *allocation, .halvings = survivors->halvings};
    if (!survivors->is_on || !wins_halvings(survivors, followed.halvings))
        return;
    if (identify(survivors, jni, object, &followed) && !try_to_arrive(survivors, &followed))
        release(&followed, jni);
}

static struct buffer take_arrivals(struct survivors *survivors) {
    SCOPE_LOCK(&survivors->lock);
    struct buffer arrivals = survivors->arrivals;
    survivors->arrivals = (struct buffer){0};
    return arrivals;
}

static void release_all(struct buffer *objects, JNIEnv *jni) {
    for_each_followed (object, objects)
        release(object, jni);
    buffer_deinit(objects);
}

static void admit_arrivals(struct survivors *survivors, JNIEnv *jni) {
    struct buffer arrivals = take_arrivals(survivors);
    if (!buffer_reserve(&survivors->followed, arrivals.size)) {
        release_all(&arrivals, jni);
        sample_log_notice(survivors->context->log, NOTICE_LOST, 0);
        return;
    }
    buffer_append(&survivors->followed, arrivals.data, arrivals.size);
    buffer_deinit(&arrivals);
}

static void remove_canary(struct survivors *survivors, JNIEnv *jni, size_t index) {
    struct canary *canary = &survivors->canaries[index];
    (*jni)->DeleteWeakGlobalRef(jni, canary->ref);
    survivors->canary_count--;
    memmove(canary, canary + 1, (survivors->canary_count - index) * sizeof *canary);
}

static uint64_t next_id(struct survivors *survivors) {
    SCOPE_LOCK(&survivors->lock);
    return survivors->last_id + 1;
}

static void add_canary(struct survivors *survivors, JNIEnv *jni) {
    /* The oldest stays, since a long concurrent collection spares all that were made after it began. */
    if (survivors->canary_count == SURVIVORS_MOST_CANARIES)
        remove_canary(survivors, jni, 1);
    uint64_t id = next_id(survivors);
    jobject object = (*jni)->NewByteArray(jni, 0);
    jweak ref = object ? (*jni)->NewWeakGlobalRef(jni, object) : NULL;
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, object);
    if (!ref)
        return;
    survivors->canaries[survivors->canary_count] = (struct canary){ref, id};
    survivors->canary_count++;
}

static void note_collected(struct survivors *survivors, uint64_t id) {
    if (id > survivors->tested_below)
        survivors->tested_below = id;
}

/* True if any has gone. */
static bool check_canaries(struct survivors *survivors, JNIEnv *jni) {
    size_t count = survivors->canary_count;
    for (size_t i = count; i > 0; i--) {
        if (!weak_ref_is_cleared(survivors->context->vm, jni, survivors->canaries[i - 1].ref))
            continue;
        note_collected(survivors, survivors->canaries[i - 1].id);
        remove_canary(survivors, jni, i - 1);
    }
    return survivors->canary_count < count;
}

static void let_go(struct followed *object, JNIEnv *jni, struct news *news) {
    release(object, jni);
    if (object->is_written)
        news_add(news, (struct survivor_entry){.news = SURVIVOR_GONE, .id = object->id});
    object->id = 0;
}

static void close_gaps(struct buffer *objects) {
    size_t size = 0;
    for_each_followed (object, objects) {
        if (!object->id)
            continue;
        memmove(objects->data + size, object, sizeof *object);
        size += sizeof *object;
    }
    objects->size = size;
}

/* Youngest first: an object is then looked at after the one that proves a collection, and so after that collection. */
static void drop_the_dead(struct survivors *survivors, JNIEnv *jni, struct news *news) {
    struct followed *objects = (void *)survivors->followed.data;
    for (size_t i = survivors->followed.size / sizeof *objects; i > 0; i--) {
        if (!objects[i - 1].ref || !weak_ref_is_cleared(survivors->context->vm, jni, objects[i - 1].ref))
            continue;
        note_collected(survivors, objects[i - 1].id);
        let_go(&objects[i - 1], jni, news);
    }
    close_gaps(&survivors->followed);
}

static bool follows_humongous(const struct survivors *survivors) {
    for_each_followed (object, &survivors->followed)
        if (!object->ref)
            return true;
    return false;
}

/* False if it is not known which of them are dead. */
static bool drop_dead_humongous(struct survivors *survivors, JNIEnv *jni, struct news *news) {
    if (!follows_humongous(survivors))
        return true;
    AUTO(humongous_list) struct humongous_list list = {0};
    if (!g1_heap_list(&survivors->context->heap->g1, jni, &list))
        return false;
    for_each_followed (object, &survivors->followed)
        if (!object->ref && !humongous_list_holds(&list, &object->humongous))
            let_go(object, jni, news);
    close_gaps(&survivors->followed);
    return true;
}

/* A collection is counted when it begins, and has cleared the references when its pause ends. */
static void note_counted_collections(struct survivors *survivors, JNIEnv *jni) {
    survivors->collections = java_heap_collections(survivors->context->heap);
    vm_await_safepoint_end(jni);
    for_each_followed (object, &survivors->followed)
        if (object->collections < survivors->collections)
            note_collected(survivors, object->id + 1);
    if (survivors->collections > survivors->first_collections)
        note_collected(survivors, 1);
}

static size_t followed_count(const struct survivors *survivors) {
    return survivors->followed.size / sizeof(struct followed);
}

/* Each object is kept by chance, and stands for more by as much, so that the expected sums stay the same. */
static void thin_out(struct survivors *survivors, JNIEnv *jni, struct news *news) {
    survivors->halvings++;
    unsigned halvings = survivors->halvings;
    for_each_followed (object, &survivors->followed) {
        if (object->halvings >= halvings)
            continue;
        if (!wins_halvings(survivors, halvings - object->halvings))
            let_go(object, jni, news);
        object->halvings = halvings;
        object->has_changed = true;
    }
    close_gaps(&survivors->followed);
}

static void keep_in_bounds(struct survivors *survivors, JNIEnv *jni, struct news *news) {
    if (survivors->halvings && followed_count(survivors) < SURVIVORS_MOST_FOLLOWED / 4)
        survivors->halvings--;
    while (followed_count(survivors) > SURVIVORS_MOST_FOLLOWED && survivors->halvings < SURVIVOR_MOST_HALVINGS)
        thin_out(survivors, jni, news);
}

static void write_the_living(struct survivors *survivors, bool knows_humongous, struct news *news) {
    if (survivors->tested_below && !survivors->has_written_collection) {
        news_add(news, (struct survivor_entry){.news = SURVIVORS_COLLECTED});
        survivors->has_written_collection = true;
    }
    for_each_followed (object, &survivors->followed) {
        if (object->id >= survivors->tested_below || (object->is_written && !object->has_changed))
            continue;
        if (!object->ref && !knows_humongous)
            continue;
        news_add(news, (struct survivor_entry){SURVIVOR_KEPT, object->halvings, object->id, object->allocation});
        object->is_written = true;
        object->has_changed = false;
    }
}

/* A reader that missed a record would take what has gone for alive. */
static void write_afresh(struct survivors *survivors, struct news *news) {
    survivors->losses = sample_log_losses(survivors->context->log);
    survivors->has_written = true;
    survivors->has_written_collection = false;
    news_add(news, (struct survivor_entry){.news = SURVIVORS_RESET});
    for_each_followed (object, &survivors->followed)
        object->is_written = false;
}

static void sweep(struct survivors *survivors, JNIEnv *jni) {
    AUTO(news) struct news news = {.time = sample_log_now(survivors->context->log)};
    if (!survivors->has_written || survivors->losses != sample_log_losses(survivors->context->log))
        write_afresh(survivors, &news);
    note_counted_collections(survivors, jni);
    drop_the_dead(survivors, jni, &news);
    bool knows_humongous = drop_dead_humongous(survivors, jni, &news);
    keep_in_bounds(survivors, jni, &news);
    write_the_living(survivors, knows_humongous, &news);
    if (news.record.size || news.record.failed)
        sample_log_append(survivors->context->log, &news.record);
}

void survivors_step(struct survivors *survivors, JNIEnv *jni, bool is_urgent) {
    uint64_t now = clock_now();
    if (!survivors->is_on || (!is_urgent && now - survivors->last_look < BETWEEN_LOOKS))
        return;
    survivors->last_look = now;
    const struct java_heap *heap = survivors->context->heap;
    bool was_collected = check_canaries(survivors, jni) || java_heap_collections(heap) != survivors->collections;
    admit_arrivals(survivors, jni);
    bool is_due = survivors->needs_sweep || now - survivors->last_sweep >= BETWEEN_SWEEPS;
    if (is_urgent || is_due || was_collected || followed_count(survivors) > SURVIVORS_MOST_FOLLOWED) {
        sweep(survivors, jni);
        survivors->last_sweep = now;
    }
    survivors->needs_sweep = was_collected; /* a concurrent collector may still be clearing references */
    /* An urgent step may be at the JVM's death, when the collector has stopped. */
    if (!is_urgent && !java_heap_counts_collections(heap) && java_heap_has_room(heap))
        add_canary(survivors, jni);
}

static void turn_off(struct survivors *survivors) {
    SCOPE_LOCK(&survivors->lock);
    survivors->is_on = false;
}

void survivors_stop(struct survivors *survivors, JNIEnv *jni) {
    turn_off(survivors);
    struct buffer arrivals = take_arrivals(survivors);
    release_all(&arrivals, jni);
    release_all(&survivors->followed, jni);
    while (survivors->canary_count)
        remove_canary(survivors, jni, survivors->canary_count - 1);
}
