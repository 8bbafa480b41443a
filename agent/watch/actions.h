/* What happens at a point: perf's sampling is switched, or the thread is held. Any thread may call these. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "format/agent_options.h"

struct actions {
    const struct agent_options *options;
    atomic_uint_least64_t arrivals[POINT_ACTION_COUNT];

    pthread_mutex_t switch_lock; /* held while perf is asked */
    atomic_bool is_sampling;
    bool has_warned;

    pthread_mutex_t hold_lock;
    pthread_cond_t resumed;
    struct held_thread *held;
    bool is_closed;
};

void actions_init(struct actions *actions, const struct agent_options *options);

/* The calling thread has reached these points, as bits. It returns at once, after at most a second for each switch,
 * or when the thread is resumed. `place` says where it is. */
void actions_arrive(struct actions *actions, unsigned points, const char *thread, const char *place);

/* Whether reaching this point now could have no effect, now or later. */
bool actions_is_idle(const struct actions *actions, enum point_action action);

/* Lets the held threads whose name matches go on, and returns how many they were. */
size_t actions_resume(struct actions *actions, const char *pattern);

/* Resumes all, and holds none from now on. */
void actions_close(struct actions *actions);
