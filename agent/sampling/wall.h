/* Accounts for each Java thread's time, and samples its waits. docs/waiting.md gives the method. All but the last two
 * functions are for the sampler's thread. */
#pragma once

#include "agent/sampling/holders.h"
#include "agent/sampling/pace.h"
#include "agent/sampling/tick_writer.h"

/* The members are private. */
struct wall {
    const struct sampling_context *context;
    struct thread_list threads;
    atomic_bool wants_news; /* of a thread's start, at once */

    bool is_on, has_holders;
    unsigned lacks;
    unsigned losses; /* of the log, when this run of ticks began */
    struct pace pace;
    uint64_t last_tick, next_in_pause;
    struct looker looker;
    struct holders holders;
    struct tick_writer writer;
    struct buffer looks, records;
};

void wall_init(struct wall *wall, const struct sampling_context *context);
void wall_deinit(struct wall *wall, JNIEnv *jni);

/* Starts, changes or stops. Returns what it lacks. */
unsigned wall_follow(struct wall *wall, JNIEnv *jni, const struct sampling_wishes *wishes);

/* Does what is due, and returns when to call again, by clock_now; UINT64_MAX if it is off. With `must_close`, every
 * thread's time is written up to now. */
uint64_t wall_step(struct wall *wall, JNIEnv *jni, bool must_close);

/* In place of that during a collection, when a call into the JVM would not return. */
uint64_t wall_step_in_pause(struct wall *wall);

/* For ThreadStart and ThreadEnd, on the thread itself. The first is true if a step should come soon. */
bool wall_note_thread_start(struct wall *wall, JNIEnv *jni, jthread thread);

static inline void wall_note_thread_end(struct wall *wall) {
    thread_list_note_end(&wall->threads);
}
