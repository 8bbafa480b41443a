/* A tick reads every thread's CPU time. One that was waiting and has not run since is still in that wait, so only the
 * others are looked at. A new thread is also looked at between ticks, at intervals as long as its age, or a short life
 * would have no stack at all. */
#include "agent/sampling/wall.h"

#define FIRST_LOOK (2 * MILLISECOND)
#define LONG_WAIT (500 * MILLISECOND) /* after which a thread leaves its open files to busier ones */

enum {
    STARVED_SHARE = 16, /* of a stretch, spent waiting for a CPU */
    MOST_DOUBTFUL_LOOKS = 3,
    STALE_INTERVALS = 4,
};

void wall_init(struct wall *wall, const struct sampling_context *context) {
    *wall = (struct wall){.context = context};
    thread_list_init(&wall->threads, context);
}

static void release_parts(struct wall *wall, JNIEnv *jni) {
    looker_deinit(&wall->looker, jni);
    holders_deinit(&wall->holders);
    tick_writer_deinit(&wall->writer);
    buffer_deinit(&wall->looks);
    buffer_deinit(&wall->records);
}

void wall_deinit(struct wall *wall, JNIEnv *jni) {
    thread_list_deinit(&wall->threads, jni);
    release_parts(wall, jni);
}

static void start(struct wall *wall, JNIEnv *jni, uint64_t interval) {
    const struct sampling_context *context = wall->context;
    wall->lacks = pauses_count_safepoints(context->pauses, context->vm) ? 0 : LACKS_SAFEPOINT_TIMES;
    if (!looker_init(&wall->looker, context, &wall->threads, jni) || !thread_list_open(&wall->threads, jni)) {
        release_parts(wall, jni);
        wall->lacks = LACKS_THREAD_IDS;
        return;
    }
    if (!thread_list_has_queue_times(&wall->threads))
        wall->lacks |= LACKS_QUEUE_TIMES;
    if (!locks_knows_monitors(&wall->looker.locks))
        wall->lacks |= LACKS_MONITORS;
    wall->losses = sample_log_losses(context->log);
    pace_init(&wall->pace, context, interval);
    wall->last_tick = clock_now();
    wall->is_on = true;
}

static void write_records(struct wall *wall) {
    if (wall->records.size || wall->records.failed)
        sample_log_append(wall->context->log, &wall->records);
    buffer_clear(&wall->records);
}

static void say_farewell(void *argument, struct followed_thread *thread, const struct thread_clocks *last) {
    struct wall *wall = argument;
    tick_writer_add(&wall->writer, thread, *last, (struct sighting){.activity = ACTIVITY_ENDED});
}

/* True if it is still in its wait, which is then known to have lasted until now. */
static bool extend_wait(struct followed_thread *thread, const struct thread_clocks *clocks) {
    if (!sighting_is_wait(&thread->sighting) || clocks->running != thread->clocks.running)
        return false;
    thread->clocks.time = clocks->time;
    thread->clocks.paused = clocks->paused;
    if (clocks->time - thread->sighting_time > LONG_WAIT)
        task_close_files(&thread->task);
    return true;
}

static bool has_been_notified(const struct wall *wall, const struct followed_thread *thread) {
    jvmtiEnv *jvmti = wall->context->jvmti;
    jint state;
    if (!thread->is_in_object_wait || (*jvmti)->GetThreadState(jvmti, thread->thread, &state))
        return false;
    return state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER;
}

static bool is_sighting_sound(const struct wall *wall, const struct followed_thread *thread) {
    bool may_improve = thread->doubtful_looks && thread->doubtful_looks < MOST_DOUBTFUL_LOOKS;
    return !may_improve && !has_been_notified(wall, thread);
}

/* Adds a look for the thread, unless it is as it was. `clocks` has the time and the pauses. */
static void read_thread(struct wall *wall, struct followed_thread *thread, struct thread_clocks clocks) {
    clocks.running = clock_thread_cpu(thread->task.tid);
    if (clocks.running == UINT64_MAX) {
        thread->is_gone = true;
        return;
    }
    if (clocks.running == thread->clocks.running && is_sighting_sound(wall, thread) && extend_wait(thread, &clocks))
        return;
    clocks.queued = thread->clocks.queued;
    if (thread_list_has_queue_times(&wall->threads))
        task_read_queue_time(&thread->task, &clocks.queued);
    bool is_starved = (clocks.queued - thread->clocks.queued) * STARVED_SHARE > clocks.time - thread->clocks.time;
    BUFFER_APPEND(&wall->looks, struct look, {.thread = thread, .clocks = clocks, .is_starved = is_starved});
}

static struct thread_clocks read_common_clocks(const struct wall *wall) {
    return (struct thread_clocks){.time = clock_now(), .paused = pauses_clock(wall->context->pauses)};
}

/* A thread that is gone has had a tick's time to tell of its end. */
static void read_all_threads(struct wall *wall, JNIEnv *jni) {
    struct thread_clocks clocks = read_common_clocks(wall);
    for (struct followed_thread *thread = wall->threads.youngest, *next; thread; thread = next) {
        next = thread->older;
        __builtin_prefetch(next);
        __builtin_prefetch((const char *)next + sizeof *next - 1);
        if (thread->is_gone) {
            say_farewell(wall, thread, &thread->clocks);
            thread_list_remove(&wall->threads, jni, thread);
        } else {
            read_thread(wall, thread, clocks);
        }
    }
}

static bool is_young(const struct wall *wall, const struct followed_thread *thread, uint64_t now) {
    return thread && thread->start_time && thread->start_time + wall->pace.interval > now;
}

/* Returns when the next of them is due. */
static uint64_t read_young_threads(struct wall *wall) {
    struct thread_clocks clocks = read_common_clocks(wall);
    uint64_t next = UINT64_MAX;
    for (struct followed_thread *thread = wall->threads.youngest; is_young(wall, thread, clocks.time);
         thread = thread->older) {
        if (!thread->next_look)
            thread->next_look = thread->start_time + pace_vary(&wall->pace, FIRST_LOOK);
        if (thread->next_look <= clocks.time) {
            read_thread(wall, thread, clocks);
            thread->next_look = clocks.time + pace_vary(&wall->pace, clocks.time - thread->start_time);
        }
        if (thread->next_look < next)
            next = thread->next_look;
    }
    return next;
}

static void take_look(struct wall *wall, const struct look *look) {
    struct followed_thread *thread = look->thread;
    bool is_locked_out = look->sighting.activity == ACTIVITY_LOCKED_OUT;
    bool has_run = look->clocks.running != thread->clocks.running;
    if (has_run || !is_locked_out || look->lock_key)
        thread->doubtful_looks = 0;
    if (is_locked_out && !look->lock_key)
        thread->doubtful_looks++;
    thread->lock_key = look->lock_key;
    thread->is_in_object_wait = !look->waiter.is_virtual && look->waiter.state & JVMTI_THREAD_STATE_IN_OBJECT_WAIT;
    tick_writer_add(&wall->writer, thread, look->clocks, look->sighting);
}

/* Unless the JVM is asked, the threads count as not seen. */
static void take_looks(struct wall *wall, JNIEnv *jni, bool asks) {
    struct look *looks = (struct look *)wall->looks.data;
    size_t count = wall->looks.size / sizeof *looks;
    if (asks)
        looker_look(&wall->looker, jni, looks, count);
    for (size_t i = 0; i < count; i++)
        take_look(wall, &looks[i]);
    buffer_clear(&wall->looks);
}

/* Earlier records say what the threads that do not change are doing, so all are written anew. */
static void recover_from_loss(struct wall *wall) {
    unsigned losses = sample_log_losses(wall->context->log);
    if (losses == wall->losses)
        return;
    wall->losses = losses;
    tick_writer_deinit(&wall->writer);
    holders_deinit(&wall->holders);
    map_deinit(&wall->looker.sure_sightings);
    for (struct followed_thread *thread = wall->threads.youngest; thread; thread = thread->older) {
        thread->sighting = (struct sighting){0};
        thread->sighting_time = 0;
    }
}

static void tick(struct wall *wall, JNIEnv *jni, bool must_close) {
    wall->last_tick = clock_now();
    read_all_threads(wall, jni);
    take_looks(wall, jni, true);
    tick_writer_append(&wall->writer, wall->context->log, must_close, &wall->records);
    if (wall->has_holders)
        holders_look(&wall->holders, &wall->looker, &wall->threads, jni, &wall->records);
    pace_charge(&wall->pace, tracer_take_stopped_time(&wall->looker.tracer));
    pace_plan_tick(&wall->pace);
}

/* Returns when it is next due. */
static uint64_t look_at_young_threads(struct wall *wall, JNIEnv *jni) {
    uint64_t next = UINT64_MAX;
    if (pace_has_spare(&wall->pace))
        next = read_young_threads(wall);
    take_looks(wall, jni, true);
    pace_charge(&wall->pace, tracer_take_stopped_time(&wall->looker.tracer));
    uint64_t soonest = clock_now() + FIRST_LOOK / 2;
    return next > soonest ? next : soonest;
}

uint64_t wall_step(struct wall *wall, JNIEnv *jni, bool must_close) {
    if (!wall->is_on)
        return UINT64_MAX;
    recover_from_loss(wall);
    thread_list_update(&wall->threads, jni, say_farewell, wall);
    bool has_ticked = tick_writer_has_written(&wall->writer);
    if ((must_close && has_ticked) || clock_now() >= pace_next_tick(&wall->pace))
        tick(wall, jni, must_close);
    uint64_t next_look = look_at_young_threads(wall, jni);
    write_records(wall);
    wall->wants_news = pace_has_spare(&wall->pace) && next_look > clock_now() + FIRST_LOOK;
    uint64_t next_tick = pace_next_tick(&wall->pace);
    return next_look < next_tick ? next_look : next_tick;
}

/* A wait that outlasts this was not made longer by the pause so far. */
uint64_t wall_step_in_pause(struct wall *wall) {
    if (!wall->is_on)
        return UINT64_MAX;
    pace_charge(&wall->pace, 0);
    struct thread_clocks clocks = read_common_clocks(wall);
    bool is_due = pace_has_spare(&wall->pace) && clocks.time >= wall->next_in_pause;
    for (struct followed_thread *thread = wall->threads.youngest; thread && is_due; thread = thread->older) {
        clocks.running = clock_thread_cpu(thread->task.tid);
        extend_wait(thread, &clocks);
    }
    if (is_due)
        wall->next_in_pause = clocks.time + wall->pace.interval / 2;
    return clocks.time + pace_vary(&wall->pace, wall->pace.interval / 2);
}

/* This may be at the JVM's death, when no more may be allocated on its heap. The threads are then not as usual, so they
 * are looked at only if the last tick is long past. */
static void stop(struct wall *wall, JNIEnv *jni) {
    recover_from_loss(wall);
    thread_list_update(&wall->threads, jni, say_farewell, wall);
    read_all_threads(wall, jni);
    locks_leave_heap_alone(&wall->looker.locks);
    take_looks(wall, jni, clock_now() - wall->last_tick > STALE_INTERVALS * wall->pace.interval);
    tick_writer_append(&wall->writer, wall->context->log, true, &wall->records);
    write_records(wall);
    wall->is_on = false;
    wall->wants_news = false;
    thread_list_close(&wall->threads, jni);
    release_parts(wall, jni);
}

unsigned wall_follow(struct wall *wall, JNIEnv *jni, const struct sampling_wishes *wishes) {
    if (!wishes->has_holders)
        holders_end(&wall->holders, sample_log_now(wall->context->log), &wall->records);
    wall->has_holders = wishes->has_holders;
    if (!wishes->wall_interval) {
        if (wall->is_on)
            stop(wall, jni);
        return 0;
    }
    if (!wall->is_on)
        start(wall, jni, wishes->wall_interval);
    wall->pace.interval = wishes->wall_interval;
    return wall->lacks;
}

bool wall_note_thread_start(struct wall *wall, JNIEnv *jni, jthread thread) {
    return thread_list_note_start(&wall->threads, jni, thread) && atomic_exchange(&wall->wants_news, false);
}
