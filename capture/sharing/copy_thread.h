/* A thread that repeats one step, with pauses between. It takes no signals. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Returns the nanoseconds until the next. */
typedef uint64_t copy_thread_step(void *context);

/* A zeroed struct is a thread that does not run. It must not move while it does. */
struct copy_thread {
    copy_thread_step *step;
    void *context;
    int quit; /* an eventfd */
    pthread_t thread;
    bool is_running;
};

bool copy_thread_start(struct copy_thread *thread, copy_thread_step *step, void *context);

/* Waits for the step that is under way. */
void copy_thread_stop(struct copy_thread *thread);
