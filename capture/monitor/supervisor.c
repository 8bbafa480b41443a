/* Each try costs the JVM an attach, so the pause after a failure grows. Each JVM has a pause of its own. */
#include "capture/monitor/supervisor.h"

#include <signal.h>

#include "base/cleanup.h"
#include "capture/jvm/turn.h"
#include "capture/monitor/backoff.h"
#include "capture/monitor/signals.h"
#include "capture/sharing/eviction.h"

#define SHORTEST_PAUSE (2 * SECOND)
#define LONGEST_PAUSE (300 * SECOND)

struct supervised_jvm {
    struct census_entry entry;
    struct errand follower;
    unsigned place;
    struct backoff backoff;
    bool may_have_agent; /* that a follower left when it crashed */
    struct error said;   /* the last failure to attach that the user was told of */
};

void supervisor_deinit(struct supervisor *supervisor) {
    vector_for_each (jvm, &supervisor->jvms) {
        free(jvm->entry.name);
    }
    free(supervisor->jvms.items);
}

static unsigned find_free_place(const struct supervisor *supervisor) {
    VECTOR(bool) is_taken = {0};
    vector_for_each (jvm, &supervisor->jvms) {
        *vector_at(&is_taken, jvm->place) = true;
    }
    unsigned place = 0;
    while (*vector_at(&is_taken, place))
        place++;
    free(is_taken.items);
    return place;
}

void supervisor_add(struct supervisor *supervisor, const struct census_entry *entry) {
    vector_push(&supervisor->jvms,
                (struct supervised_jvm){.entry = {entry->jvm, must(strdup(entry->name))},
                                        .place = find_free_place(supervisor),
                                        .backoff = {.shortest = SHORTEST_PAUSE, .longest = LONGEST_PAUSE}});
}

struct job {
    const struct follower_shared *shared;
    const struct supervised_jvm *jvm;
    pid_t parent;
};

static void follow(void *argument, struct errand_result *result) {
    const struct job *job = argument;
    signals_depend_on(job->parent);
    follower_run(job->shared, &job->jvm->entry, job->jvm->place, result);
}

static void retry_attach(const struct supervisor *supervisor, struct supervised_jvm *jvm, const struct error *cause,
                         uint64_t now) {
    if (strcmp(cause->text, jvm->said.text) != 0)
        supervisor->shared.options->notify("warning: JVM %d (%s) is not monitored yet, and is tried again: %s",
                                           jvm->entry.jvm.pid, jvm->entry.name, cause->text);
    jvm->said = *cause;
    backoff_fail(&jvm->backoff, now, 0);
}

/* If we are killed, it ends as if it had been asked to. */
static void start_follower(const struct supervisor *supervisor, struct supervised_jvm *jvm, uint64_t now) {
    struct error error;
    if (!errand_start(&jvm->follower, follow, &(struct job){&supervisor->shared, jvm, getpid()}, SIGTERM, &error))
        retry_attach(supervisor, jvm, &error, now);
}

static void note_attach(struct supervisor *supervisor, struct supervised_jvm *jvm, const struct errand_result *result) {
    if (result->number) {
        supervisor->has_recorded = true;
        jvm->may_have_agent = false;
        jvm->said = (struct error){0};
    }
    jvm->may_have_agent |= result->outcome == ERRAND_CRASHED;
}

/* False if the JVM is done with. */
static bool take_result(struct supervisor *supervisor, struct supervised_jvm *jvm, const struct errand_result *result,
                        uint64_t now) {
    perf_plan_notify *notify = supervisor->shared.options->notify;
    const struct census_entry *entry = &jvm->entry;
    note_attach(supervisor, jvm, result);
    switch (result->outcome) {
    case FOLLOWER_DONE:
        return false;
    case FOLLOWER_REFUSED:
        notify("warning: JVM %d (%s) is not monitored: %s", entry->jvm.pid, entry->name, result->error.text);
        return false;
    case FOLLOWER_NOT_ATTACHED:
        retry_attach(supervisor, jvm, &result->error, now);
        return true;
    case ERRAND_CRASHED:
        notify("warning: the recording of JVM %d has broken off, and will start again: %s", entry->jvm.pid,
               result->error.text);
        break;
    default:
        break;
    }
    backoff_fail(&jvm->backoff, now, result->number && now > result->number ? now - result->number : 0);
    return true;
}

bool supervisor_step(struct supervisor *supervisor, uint64_t now) {
    bool may_have_left_workspace = false;
    size_t kept = 0;
    vector_for_each (jvm, &supervisor->jvms) {
        struct errand_result result;
        bool is_wanted = true;
        if (errand_collect(&jvm->follower, false, &result)) {
            may_have_left_workspace |= result.number != 0;
            is_wanted = take_result(supervisor, jvm, &result, now);
        }
        if (!jvm->follower.pid && (!is_wanted || jvm_has_exited(&jvm->entry.jvm))) {
            free(jvm->entry.name);
            continue;
        }
        if (!jvm->follower.pid && backoff_is_due(&jvm->backoff, now))
            start_follower(supervisor, jvm, now);
        supervisor->jvms.items[kept++] = *jvm;
    }
    supervisor->jvms.count = kept;
    return may_have_left_workspace;
}

static void detach(void *argument, UNUSED struct errand_result *result) {
    const struct job *job = argument;
    const struct jvm *jvm = &job->jvm->entry.jvm;
    perf_plan_notify *notify = job->shared->options->notify;
    signals_ignore();
    struct error error;
    AUTO_CLOSE int turn = turn_open_taken(jvm, &error);
    if ((turn < 0 || !eviction_clean_up(jvm, notify, &error)) && !jvm_has_exited(jvm))
        notify("warning: the agent may still be running in JVM %d: %s", jvm->pid, error.text);
}

void supervisor_finish(struct supervisor *supervisor) {
    vector_for_each (jvm, &supervisor->jvms) {
        errand_signal(&jvm->follower, SIGTERM);
    }
    struct errand_result result;
    vector_for_each (jvm, &supervisor->jvms) {
        if (errand_collect(&jvm->follower, true, &result))
            note_attach(supervisor, jvm, &result);
        struct error ignored; /* the next record, attach or monitor cleans up */
        if (jvm->may_have_agent && !jvm_has_exited(&jvm->entry.jvm))
            errand_start(&jvm->follower, detach, &(struct job){.shared = &supervisor->shared, .jvm = jvm}, SIGTERM,
                         &ignored);
    }
    vector_for_each (jvm, &supervisor->jvms) {
        errand_collect(&jvm->follower, true, &result);
    }
}
