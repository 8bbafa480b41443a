/* Switches sampling and holds threads.
 *
 * These run in JVMTI callbacks, where the JVM counts the thread as in native code: collections and exit go on. */
#include "agent/watch/actions.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>

#include "agent/log.h"
#include "base/cleanup.h"
#include "base/descriptor.h"
#include "base/text.h"

enum { ACKNOWLEDGEMENT_TIMEOUT_MS = 1000 };

struct held_thread {
    const char *name;
    bool is_resumed;
    struct held_thread *next;
};

void actions_init(struct actions *actions, const struct agent_options *options) {
    *actions = (struct actions){.options = options,
                                .switch_lock = PTHREAD_MUTEX_INITIALIZER,
                                .is_sampling = !options->points[POINT_START].kind,
                                .hold_lock = PTHREAD_MUTEX_INITIALIZER,
                                .resumed = PTHREAD_COND_INITIALIZER};
}

/* False if there were none. */
static bool take_answers(int fd) {
    char answers[256];
    return read(fd, answers, sizeof answers) > 0;
}

static bool await_answer(int fd) {
    if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, ACKNOWLEDGEMENT_TIMEOUT_MS) <= 0)
        return false;
    return take_answers(fd);
}

/* Returns what went wrong, or NULL. The event is named, as a bare "disable" would also stop the records of mappings. */
static const char *ask_perf(const char *control, bool samples) {
    const char *acknowledgements = strchr(control, 0) + 1;
    const char *event = strchr(acknowledgements, 0) + 1;
    AUTO_CLOSE int out = descriptor_open(control, O_WRONLY | O_NONBLOCK, 0);
    if (out < 0)
        return "perf is gone";
    AUTO_CLOSE int in = descriptor_open(acknowledgements, O_RDONLY | O_NONBLOCK, 0);
    if (in < 0)
        return "perf is gone";
    take_answers(in); /* those that came after we had given up */
    if (dprintf(out, "%s %s\n", samples ? "enable" : "disable", event) < 0)
        return "perf is not reading its commands";
    if (!await_answer(in))
        return "perf did not answer within a second";
    return NULL;
}

static void switch_perf(struct actions *actions, bool samples) {
    const char *trouble = ask_perf(actions->options->control, samples);
    if (!trouble || actions->has_warned)
        return;
    log_line("cannot switch sampling %s: %s; the program runs on", samples ? "on" : "off", trouble);
    actions->has_warned = true;
}

static void switch_sampling(struct actions *actions, bool samples, const char *thread, const char *place) {
    /* A thread that comes while another is asking perf waits no longer than that one. */
    if (pthread_mutex_trylock(&actions->switch_lock)) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += ACKNOWLEDGEMENT_TIMEOUT_MS / 1000;
        if (pthread_mutex_timedlock(&actions->switch_lock, &deadline))
            return;
    }
    if (actions->is_sampling != samples) {
        actions->is_sampling = samples;
        if (actions->options->control)
            switch_perf(actions, samples);
        else
            log_line("%s: thread \"%s\" is at %s", samples ? "start" : "stop", thread, place);
    }
    pthread_mutex_unlock(&actions->switch_lock);
}

static void hold(struct actions *actions, const char *thread, const char *place) {
    /* Without these, the JVM could be neither resumed nor ended. */
    if (!strcmp(thread, "Attach Listener") || !strcmp(thread, "Signal Dispatcher") ||
        text_matches("SIG* handler", thread))
        return;
    SCOPE_LOCK(&actions->hold_lock);
    if (actions->is_closed)
        return;
    struct held_thread self = {thread, false, actions->held};
    actions->held = &self;
    AUTO(buffer) struct buffer word = {0};
    text_append_shell_word(&word, thread);
    log_line("holding thread \"%s\" at %s; to go on, run: perf-jvm resume %d %s", thread, place, getpid(),
             buffer_text(&word));
    while (!self.is_resumed)
        pthread_cond_wait(&actions->resumed, &actions->hold_lock);
}

void actions_arrive(struct actions *actions, unsigned points, const char *thread, const char *place) {
    for (unsigned i = 0; i < POINT_ACTION_COUNT; i++) {
        if (!(points >> i & 1))
            continue;
        uint64_t arrival = atomic_fetch_add(&actions->arrivals[i], 1) + 1;
        if (arrival < actions->options->points[i].first)
            continue;
        if (i == POINT_HOLD)
            hold(actions, thread, place);
        else
            switch_sampling(actions, i == POINT_START, thread, place);
    }
}

bool actions_is_idle(const struct actions *actions, enum point_action action) {
    return action != POINT_HOLD && actions->is_sampling == (action == POINT_START) &&
           actions->arrivals[action] + 1 >= actions->options->points[action].first;
}

size_t actions_resume(struct actions *actions, const char *pattern) {
    SCOPE_LOCK(&actions->hold_lock);
    size_t count = 0;
    for (struct held_thread **link = &actions->held; *link;) {
        if (text_matches(pattern, (*link)->name)) {
            (*link)->is_resumed = true;
            *link = (*link)->next;
            count++;
        } else {
            link = &(*link)->next;
        }
    }
    pthread_cond_broadcast(&actions->resumed);
    return count;
}

void actions_close(struct actions *actions) {
    pthread_mutex_lock(&actions->hold_lock);
    actions->is_closed = true;
    pthread_mutex_unlock(&actions->hold_lock);
    actions_resume(actions, "*");
}
