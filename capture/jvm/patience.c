/* Neither a signal nor a stop ends a wait at once: a JVM that is about to answer is better heard out. */
#include "capture/jvm/patience.h"

#include "base/cleanup.h"
#include "base/clock.h"

#define GRACE_AFTER_SIGNAL (500 * MILLISECOND)
#define GRACE_AFTER_STOP SECOND

static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

bool patience_is_interrupted(void) {
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < ARRAY_LENGTH(signals); i++)
        if (sigismember(&pending, signals[i]))
            return true;
    return false;
}

/* Notes whether a state holds now, and returns for how long it has. */
static uint64_t track(uint64_t *since, bool holds) {
    uint64_t now = clock_now();
    if (!holds)
        *since = 0;
    else if (!*since)
        *since = now;
    return holds ? now - *since : 0;
}

bool patience_lasts(struct patience *patience, struct error *error) {
    pid_t pid = patience->jvm->pid;
    bool is_stopped = patience->needs_jvm && !jvm_check_running(patience->jvm, error);
    if (track(&patience->stopped_since, is_stopped) > GRACE_AFTER_STOP)
        return false;
    if (is_stopped && jvm_has_exited(patience->jvm))
        return false;
    if (track(&patience->interrupted_since, patience_is_interrupted()) > GRACE_AFTER_SIGNAL)
        return error_set(error, "interrupted while waiting for JVM %d", pid);
    if (track(&patience->start, true) > patience->seconds * SECOND)
        return error_set(error, "gave up after %u s: JVM %d %s", patience->seconds, pid, patience->failure);
    return true;
}

bool patience_pause(struct patience *patience, struct error *error) {
    if (!patience_lasts(patience, error))
        return false;
    /* Most waits end within a few milliseconds, and a long one should not keep a processor busy. */
    bool is_young = clock_now() - patience->start < 100 * MILLISECOND;
    struct timespec pause = clock_timespec(is_young ? MILLISECOND : 10 * MILLISECOND);
    nanosleep(&pause, NULL);
    return true;
}

sigset_t patience_begin_deferring(void) {
    sigset_t deferred, before;
    sigemptyset(&deferred);
    for (size_t i = 0; i < ARRAY_LENGTH(signals); i++) {
        struct sigaction action;
        sigaction(signals[i], NULL, &action);
        if (action.sa_handler != SIG_IGN)
            sigaddset(&deferred, signals[i]);
    }
    sigprocmask(SIG_BLOCK, &deferred, &before);
    return before;
}

void patience_end_deferring(const sigset_t *before) {
    sigprocmask(SIG_SETMASK, before, NULL);
}
