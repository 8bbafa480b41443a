/* The JVM reports allocations at random distances. A report becomes a sample with such a chance that, all told, an
 * object is sampled with just the chance that the reader weighs it by. */
#include "agent/sampling/allocations.h"

#include "agent/threads.h"
#include "base/cleanup.h"
#include "format/sidecar.h"

/* A favoured object is reported as if it were so many times its size. That matters in a run of large ones, where the
 * distance is shortened by the whole size after an object in a TLAB, and by about half after one outside. */
#define FAVOUR 1.75

enum {
    SAMPLES_PER_DOUBLING = 4096, /* of the interval between two steps, which bounds what waits for a late one */
    SAMPLES_PER_TIMING = 16,     /* to read the clock takes a system call, which invites the scheduler */
    SMALL = 32,                  /* an object is small beside what is so many times its size */
    FIRST_RELEASE_THAT_COUNTS_TLABS_RIGHT = 25,
};

/* Of a thread's last report. It is kept in the place of a pointer, so that nothing is left when the thread ends. */
union last_report {
    struct {
        uint32_t interval;  /* with which the JVM then drew the distance to the next; 0 if there was none */
        uint32_t allocated; /* the low bits of the thread's bytes until then */
    };
    void *pointer;
};

void allocations_init(struct allocations *allocations, const struct sampling_context *context) {
    *allocations = (struct allocations){.java_vm = context->java_vm,
                                        .vm = context->vm,
                                        .log = context->log,
                                        .stacks = context->stacks,
                                        .lock = PTHREAD_MUTEX_INITIALIZER};
    survivors_init(&allocations->survivors, context);
}

/* --- On the program's threads */

static bool is_listening(const struct allocations *allocations, const jvmtiEnv *jvmti) {
    return allocations->jvmti == jvmti && allocations->sampler;
}

static union last_report replace_last_report(struct allocations *allocations, uint64_t allocated) {
    union last_report last = {.pointer = pthread_getspecific(allocations->last_report)};
    union last_report next = {.interval = allocations->report_interval, .allocated = (uint32_t)allocated};
    pthread_setspecific(allocations->last_report, next.pointer);
    if (!last.interval)
        last.interval = ALLOCATION_EVENT_DEFAULT_INTERVAL;
    return last;
}

/* HotSpot seeds its random numbers with each new thread's address, so threads that follow one another at the same
 * address all get the same distances. */
void allocations_thread_started(struct allocations *allocations, jvmtiEnv *jvmti) {
    if (!is_listening(allocations, jvmti))
        return;
    replace_last_report(allocations, 0);
    allocations->doubts++;
}

/* The first object in a TLAB is also reported for bytes that are not its own: the unused end of the TLAB before, bytes
 * that are counted twice around an allocation outside it, and, from JDK 25, those from before sampling began. Few of
 * the bytes of small objects are in that place, so to leave those out loses next to nothing. */
static bool may_be_stray(const struct tlab *tlab, uint64_t size) {
    return tlab->used == size && size <= tlab->size / SMALL;
}

/* JDK 11 shortens the distance after a report, which favours the very next object. */
static bool is_favoured(const struct allocations *allocations, union last_report last, const struct tlab *tlab,
                        uint64_t size) {
    uint32_t gap = (uint32_t)(tlab->allocated - size) - last.allocated;
    return allocations->vm->release == 11 && tlab->allocated && gap <= size / 8;
}

static double chance_to_keep(const struct allocations *allocations, union last_report last, const struct tlab *tlab,
                             const struct allocation *allocation) {
    double size = (double)allocation->size;
    if (is_favoured(allocations, last, tlab, allocation->size))
        return allocation_chance(size, allocation->interval) / allocation_chance(FAVOUR * size, last.interval);
    if (allocation->interval == last.interval)
        return 1;
    return allocation_chance(size, allocation->interval) / allocation_chance(size, last.interval);
}

static uint32_t interval_of_sample(const struct allocations *allocations, union last_report last) {
    uint64_t doublings = allocations->samples / SAMPLES_PER_DOUBLING;
    uint64_t interval = (uint64_t)allocations->sample_interval << (doublings < 30 ? doublings : 30);
    if (interval > SAMPLING_LARGEST_ALLOC)
        return SAMPLING_LARGEST_ALLOC;
    return interval > last.interval ? (uint32_t)interval : last.interval;
}

static uint32_t trace_own_stack(struct allocations *allocations, JNIEnv *jni, jthread thread, jvmtiFrameInfo *frames) {
    struct stack_trace trace = {.frames = frames,
                                .is_virtual = virtual_ids_read(&allocations->virtual_ids, jni, thread) != 0,
                                .is_own = true,
                                .moment = stack_table_moment(allocations->stacks)};
    jvmtiEnv *jvmti = allocations->jvmti;
    if (!frames || (*jvmti)->GetStackTrace(jvmti, NULL, 0, STACK_MOST_FRAMES, frames, &trace.count))
        return STACK_UNKNOWN;
    return stack_table_add(allocations->stacks, jni, &trace);
}

/* malloc is slow to give a block of this size, so one is kept. */
static uint32_t add_own_stack(struct allocations *allocations, JNIEnv *jni, jthread thread) {
    jvmtiFrameInfo *frames = atomic_exchange(&allocations->spare_frames, NULL);
    if (!frames)
        frames = malloc(STACK_MOST_FRAMES * sizeof *frames);
    uint32_t stack = trace_own_stack(allocations, jni, thread, frames);
    free(atomic_exchange(&allocations->spare_frames, frames));
    return stack;
}

/* Dates it, too. */
static void add_to_record(struct allocations *allocations, struct allocation *allocation) {
    SCOPE_LOCK(&allocations->lock);
    allocation->time = sample_log_now(allocations->log);
    if (!allocations->sampler)
        return;
    if (!allocations->record.size) {
        record_begin(&allocations->record, SIDECAR_ALLOCATIONS, allocation->time);
        allocations->last_time = allocation->time;
    }
    allocations_append(&allocations->record, &allocations->last_time, allocation);
}

static void take_sample(struct allocations *allocations, JNIEnv *jni, jthread thread, jobject object, jclass class,
                        struct allocation allocation) {
    bool is_timed = dice_win(&allocations->dice, 1.0 / SAMPLES_PER_TIMING);
    uint64_t start = is_timed ? clock_own_cpu() : 0;
    allocation.tid = threads_current_id();
    allocation.stack = add_own_stack(allocations, jni, thread);
    allocation.class = stack_table_add_class(allocations->stacks, class);
    add_to_record(allocations, &allocation);
    survivors_add(&allocations->survivors, jni, object, &allocation);
    allocations->samples++;
    if (is_timed)
        allocations->sample_time += (clock_own_cpu() - start) * SAMPLES_PER_TIMING;
}

void allocations_reported(struct allocations *allocations, jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object,
                          jclass class, jlong size) {
    if (!is_listening(allocations, jvmti) || jni == allocations->sampler || size <= 0)
        return;
    allocations->reports++;
    struct tlab tlab = tlabs_read(&allocations->tlabs, jni);
    union last_report last = replace_last_report(allocations, tlab.allocated);
    struct allocation allocation = {.size = (uint64_t)size, .interval = interval_of_sample(allocations, last)};
    if (may_be_stray(&tlab, allocation.size)) {
        if (allocations->vm->release < FIRST_RELEASE_THAT_COUNTS_TLABS_RIGHT)
            allocations->doubts++;
        if (allocation.size <= last.interval / SMALL) /* else it can hardly weigh too much */
            return;
    }
    if (dice_win(&allocations->dice, chance_to_keep(allocations, last, &tlab, &allocation)))
        take_sample(allocations, jni, thread, object, class, allocation);
}

/* --- On the sampler's thread */

static struct buffer take_record(struct allocations *allocations) {
    SCOPE_LOCK(&allocations->lock);
    struct buffer record = allocations->record;
    allocations->record = (struct buffer){0};
    return record;
}

static void write_record(struct allocations *allocations) {
    AUTO(buffer) struct buffer record = take_record(allocations);
    if (!record.size && !record.failed)
        return;
    record_end(&record, 0, 0);
    sample_log_append(allocations->log, &record);
}

static void set_intervals(struct allocations *allocations) {
    uint32_t of_reports = allocation_pace_of_reports(&allocations->pace);
    uint32_t of_samples = allocation_pace_of_samples(&allocations->pace);
    if (of_samples != allocations->sample_interval && of_samples > allocations->pace.wanted)
        sample_log_notice(allocations->log, NOTICE_SLOWED_ALLOC, of_samples);
    allocations->sample_interval = of_samples;
    if (of_reports != allocations->report_interval)
        allocation_event_set_interval(allocations->jvmti, of_reports);
    allocations->report_interval = of_reports;
}

void allocations_step(struct allocations *allocations, JNIEnv *jni, bool is_urgent) {
    if (!allocations->sampler)
        return;
    struct allocation_usage usage = {.reports = atomic_exchange(&allocations->reports, 0),
                                     .samples = atomic_exchange(&allocations->samples, 0),
                                     .doubts = atomic_exchange(&allocations->doubts, 0),
                                     .sample_time = atomic_exchange(&allocations->sample_time, 0)};
    allocation_pace_update(&allocations->pace, &usage, clock_now());
    set_intervals(allocations);
    write_record(allocations);
    survivors_step(&allocations->survivors, jni, is_urgent);
}

static bool create_environment(struct allocations *allocations, JNIEnv *jni) {
    JavaVM *java_vm = allocations->java_vm;
    jvmtiEnv *jvmti;
    if ((*java_vm)->GetEnv(java_vm, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK)
        return false;
    if (pthread_key_create(&allocations->last_report, NULL)) {
        (*jvmti)->DisposeEnvironment(jvmti);
        return false;
    }
    tlabs_init(&allocations->tlabs, allocations->vm, jvmti, jni);
    virtual_ids_init(&allocations->virtual_ids, jni);
    allocations->jvmti = jvmti;
    return true;
}

static unsigned start(struct allocations *allocations, JNIEnv *jni, uint32_t interval,
                      const struct allocation_handlers *handlers) {
    if (allocations->vm->release < 11)
        return LACKS_ALLOC_EVENT;
    if (!allocations->jvmti && !create_environment(allocations, jni))
        return LACKS_ALLOC_EVENT;
    if (!allocation_event_claim(allocations->jvmti))
        return LACKS_ALLOC_CAPABILITY;
    allocation_pace_init(&allocations->pace, interval, clock_now());
    allocations->report_interval = 0;
    set_intervals(allocations);
    allocations->sampler = jni;
    allocation_event_enable(allocations->jvmti, handlers);
    return 0;
}

static void stop(struct allocations *allocations, JNIEnv *jni) {
    allocations->sampler = NULL;
    allocation_event_release(allocations->jvmti);
    survivors_stop(&allocations->survivors, jni);
}

unsigned allocations_follow(struct allocations *allocations, JNIEnv *jni, const struct sampling_wishes *wishes,
                            const struct allocation_handlers *handlers) {
    uint32_t interval = (uint32_t)wishes->alloc_interval;
    allocations_step(allocations, jni, true);
    if (!interval) {
        if (allocations->sampler)
            stop(allocations, jni);
        write_record(allocations);
        return 0;
    }
    unsigned lacks = allocations->sampler ? 0 : start(allocations, jni, interval, handlers);
    if (lacks)
        return lacks;
    allocations->pace.wanted = interval;
    set_intervals(allocations);
    if (!wishes->has_survivors)
        survivors_stop(&allocations->survivors, jni);
    else if (!survivors_are_on(&allocations->survivors))
        return survivors_start(&allocations->survivors);
    return 0;
}

void allocations_deinit(struct allocations *allocations, JNIEnv *jni) {
    free(allocations->spare_frames);
    jvmtiEnv *jvmti = allocations->jvmti;
    if (!jvmti)
        return;
    if (allocations->sampler)
        stop(allocations, jni);
    (*jvmti)->DisposeEnvironment(jvmti);
    pthread_key_delete(allocations->last_report);
    buffer_deinit(&allocations->record);
}
