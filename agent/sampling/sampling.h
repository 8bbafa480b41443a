/* The agent's own sampling: who has asked for what, and the thread that does it. There is one sampler for all who ask,
 * and it goes by their shortest intervals. Without such a wish there is no thread. */
#pragma once

#include "agent/sampling/alarm.h"
#include "agent/sampling/allocations.h"
#include "agent/sampling/wall.h"

enum { SAMPLING_SEATS = 64 };

/* The members are private. It must not be moved. */
struct sampling {
    struct sampling_context context;
    struct sample_log log;
    struct stack_table stacks;
    struct allocations allocations;
    struct wall wall;
    struct java_heap heap;       /* ready when the alarm is */
    struct alarm *_Atomic alarm; /* NULL until a thread is first needed */
    atomic_bool awaits_room;
    _Atomic uint64_t counted_bytes; /* of the heap, when the thread was last to start */

    pthread_mutex_t lock; /* guards these; never held across a call into the JVM */
    struct sampling_wishes of_user, by_seat[SAMPLING_SEATS];
    bool is_loud; /* somebody has asked who is not told by the tool */
    bool has_thread;
    bool is_full;

    /* For the sampler's thread. */
    struct sampling_settings settings;
    unsigned losses; /* of the log, when the settings were written */
};

void sampling_init(struct sampling *sampling, struct sampling_context context, struct agent_files *files,
                   atomic_uint *last_number);

/* No step or callback may be under way. With a NULL `jni`, nothing can have been sampled. */
void sampling_deinit(struct sampling *sampling, JNIEnv *jni);

/* These change the wishes, which take effect at sampling_settle. `seats` are recorders'; with none, it is the user. */
void sampling_add_wishes(struct sampling *sampling, uint64_t seats, const struct sampling_wishes *wishes, bool is_loud);
void sampling_drop_wishes(struct sampling *sampling, uint64_t seats);
void sampling_drop_all_wishes(struct sampling *sampling);

/* Once the JVM is up: starts or ends the thread as the wishes need, and has all that is sampled so far written.
 * `run` is the thread's function. Its argument is a share in the alarm, and it calls sampling_step. */
void sampling_settle(struct sampling *sampling, JNIEnv *jni, jvmtiStartFunction run);

/* Whether the last settling could not start the thread, because the heap was nearly full. */
static inline bool sampling_awaits_room(const struct sampling *sampling) {
    return sampling->awaits_room;
}

/* While it awaits room, for any thread: whether it is worth settling again. */
static inline bool sampling_may_have_room(const struct sampling *sampling) {
    return java_heap_has_gained_room(&sampling->heap, sampling->counted_bytes);
}

/* For the thread. `is_asked` means that sampling_settle waits for this step. Returns when the next is due, by
 * clock_now, or 0 if the thread is to end. */
uint64_t sampling_step(struct sampling *sampling, JNIEnv *jni, bool is_asked);

/* Whether anybody has given the option "monitored". */
bool sampling_is_monitored(struct sampling *sampling);

/* From the next step on, no record needs an earlier one. */
void sampling_begin_anew(struct sampling *sampling);

/* For ThreadStart and ThreadEnd, on the thread itself. */
void sampling_note_thread_start(struct sampling *sampling, JNIEnv *jni, jthread thread);
void sampling_note_thread_end(struct sampling *sampling);

static inline struct stack_table *sampling_stacks(struct sampling *sampling) {
    return &sampling->stacks;
}

static inline struct allocations *sampling_allocations(struct sampling *sampling) {
    return &sampling->allocations;
}

static inline bool sampling_has_alarm(const struct sampling *sampling, const struct alarm *alarm) {
    return sampling->alarm == alarm;
}
