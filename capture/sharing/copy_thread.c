/* The recorder's own thread waits for the JVM and for perf, at times for seconds. The agent must not wait that long. */
#include "capture/sharing/copy_thread.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"

static void *run(void *argument) {
    const struct copy_thread *thread = argument;
    struct pollfd quit = {.fd = thread->quit, .events = POLLIN};
    struct timespec pause;
    do
        pause = clock_timespec(thread->step(thread->context));
    while (ppoll(&quit, 1, &pause, NULL) <= 0);
    return NULL;
}

bool copy_thread_start(struct copy_thread *thread, copy_thread_step *step, void *context) {
    *thread = (struct copy_thread){.step = step, .context = context, .quit = eventfd(0, EFD_CLOEXEC)};
    if (thread->quit < 0)
        return false;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    thread->is_running = !pthread_create(&thread->thread, NULL, run, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!thread->is_running)
        close(thread->quit);
    return thread->is_running;
}

void copy_thread_stop(struct copy_thread *thread) {
    if (!thread->is_running)
        return;
    eventfd_write(thread->quit, 1);
    pthread_join(thread->thread, NULL);
    close(thread->quit);
    thread->is_running = false;
}
