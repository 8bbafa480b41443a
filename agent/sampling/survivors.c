/* Each object has a weak reference. JVMTI's events for collections do not say which objects those have looked at, and
 * for a concurrent collector mark only its pauses. But once a younger object has gone, one that is still there has
 * survived. Canaries see to it that there always is such a younger object. */
#include "agent/sampling/survivors.h"

#include "agent/hotspot/weak_refs.h"
#include "base/cleanup.h"
#include "format/sidecar.h"

#define BETWEEN_LOOKS (150 * MILLISECOND)
#define BETWEEN_SWEEPS SECOND /* at most: a collection of old objects alone leaves the canaries */

struct followed {
    jweak ref; /* NULL once it is no longer followed */
    uint64_t id;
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

void survivors_init(struct survivors *survivors, const struct vm *vm, struct sample_log *log) {
    *survivors = (struct survivors){.vm = vm, .log = log, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void survivors_start(struct survivors *survivors) {
    survivors->halvings = 0;
    survivors->tested_below = 0;
    survivors->last_look = 0;
    survivors->has_written = false;
    SCOPE_LOCK(&survivors->lock);
    survivors->is_on = true;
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
    buffer_append(&survivors->arrivals, object, sizeof *object);
    return true;
}

void survivors_add(struct survivors *survivors, JNIEnv *jni, jobject object, const struct allocation *allocation) {
    struct followed followed = {.allocation = *allocation, .halvings = survivors->halvings};
    if (!survivors->is_on || !wins_halvings(survivors, followed.halvings))
        return;
    followed.ref = (*jni)->NewWeakGlobalRef(jni, object);
    if (!followed.ref)
        (*jni)->ExceptionClear(jni);
    else if (!try_to_arrive(survivors, &followed))
        (*jni)->DeleteWeakGlobalRef(jni, followed.ref);
}

static struct buffer take_arrivals(struct survivors *survivors) {
    SCOPE_LOCK(&survivors->lock);
    struct buffer arrivals = survivors->arrivals;
    survivors->arrivals = (struct buffer){0};
    return arrivals;
}

static void release_all(struct buffer *objects, JNIEnv *jni) {
    for_each_followed (object, objects)
        (*jni)->DeleteWeakGlobalRef(jni, object->ref);
    buffer_deinit(objects);
}

static void admit_arrivals(struct survivors *survivors, JNIEnv *jni) {
    struct buffer arrivals = take_arrivals(survivors);
    if (!buffer_reserve(&survivors->followed, arrivals.size)) {
        release_all(&arrivals, jni);
        sample_log_notice(survivors->log, NOTICE_LOST, 0);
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
        if (!weak_ref_is_cleared(survivors->vm, jni, survivors->canaries[i - 1].ref))
            continue;
        note_collected(survivors, survivors->canaries[i - 1].id);
        remove_canary(survivors, jni, i - 1);
    }
    return survivors->canary_count < count;
}

static void let_go(struct followed *object, JNIEnv *jni, struct news *news) {
    (*jni)->DeleteWeakGlobalRef(jni, object->ref);
    object->ref = NULL;
    if (object->is_written)
        news_add(news, (struct survivor_entry){.news = SURVIVOR_GONE, .id = object->id});
}

static void close_gaps(struct buffer *objects) {
    size_t size = 0;
    for_each_followed (object, objects) {
        if (!object->ref)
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
        if (!weak_ref_is_cleared(survivors->vm, jni, objects[i - 1].ref))
            continue;
        note_collected(survivors, objects[i - 1].id);
        let_go(&objects[i - 1], jni, news);
    }
    close_gaps(&survivors->followed);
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

static void write_the_living(struct survivors *survivors, struct news *news) {
    if (survivors->tested_below && !survivors->has_written_collection) {
        news_add(news, (struct survivor_entry){.news = SURVIVORS_COLLECTED});
        survivors->has_written_collection = true;
    }
    for_each_followed (object, &survivors->followed) {
        if (object->id >= survivors->tested_below || (object->is_written && !object->has_changed))
            continue;
        news_add(news, (struct survivor_entry){SURVIVOR_KEPT, object->halvings, object->id, object->allocation});
        object->is_written = true;
        object->has_changed = false;
    }
}

/* A reader that missed a record would take what has gone for alive. */
static void write_afresh(struct survivors *survivors, struct news *news) {
    survivors->losses = sample_log_losses(survivors->log);
    survivors->has_written = true;
    survivors->has_written_collection = false;
    news_add(news, (struct survivor_entry){.news = SURVIVORS_RESET});
    for_each_followed (object, &survivors->followed)
        object->is_written = false;
}

static void sweep(struct survivors *survivors, JNIEnv *jni) {
    AUTO(news) struct news news = {.time = sample_log_now(survivors->log)};
    if (!survivors->has_written || survivors->losses != sample_log_losses(survivors->log))
        write_afresh(survivors, &news);
    drop_the_dead(survivors, jni, &news);
    keep_in_bounds(survivors, jni, &news);
    write_the_living(survivors, &news);
    if (news.record.size || news.record.failed)
        sample_log_append(survivors->log, &news.record);
}

void survivors_step(struct survivors *survivors, JNIEnv *jni, bool is_urgent) {
    uint64_t now = clock_now();
    if (!survivors->is_on || (!is_urgent && now - survivors->last_look < BETWEEN_LOOKS))
        return;
    survivors->last_look = now;
    bool was_collected = check_canaries(survivors, jni);
    admit_arrivals(survivors, jni);
    bool is_due = survivors->needs_sweep || now - survivors->last_sweep >= BETWEEN_SWEEPS;
    if (is_urgent || is_due || was_collected || followed_count(survivors) > SURVIVORS_MOST_FOLLOWED) {
        sweep(survivors, jni);
        survivors->last_sweep = now;
    }
    survivors->needs_sweep = was_collected; /* a concurrent collector may still be clearing references */
    /* Whoever waits for an urgent step must not have to wait for room in a full heap. */
    if (!is_urgent)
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
