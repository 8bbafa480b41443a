/* This process waits for no JVM and no receiver. It starts children for that, and looks after the folder. */
#include "capture/monitor/monitor.h"

#include <signal.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "capture/jvm/loader.h"
#include "capture/monitor/courier.h"
#include "capture/monitor/follower.h"
#include "capture/monitor/lookout.h"
#include "capture/monitor/rescue.h"
#include "capture/monitor/signals.h"
#include "format/kernel_image.h"
#include "format/main_name.h"

#define LOOK_INTERVAL SECOND
#define LONGEST_PRUNE_INTERVAL (60 * SECOND)
#define FIRST_RESTART (2 * SECOND)
#define LAST_RESTART (3600 * SECOND)

struct child {
    struct errand errand;
    pid_t jvm;
    unsigned place;
};

struct monitor {
    const struct monitor_options *options;
    int signals;
    struct archive archive;
    struct lookout lookout;
    struct courier courier;
    struct kernel_image kernel_image;
    VECTOR(struct child) followers;
    VECTOR(struct jvm) named; /* those of -p that are not done with */
    struct rescue rescue;
    uint64_t next_look, next_prune;
    uint64_t restart_pause; /* after a follower's crash */
    bool has_recorded;
    bool has_told_of_start, has_told_of_unsent;
};

static void monitor_deinit(struct monitor *monitor) {
    courier_deinit(&monitor->courier);
    kernel_image_deinit(&monitor->kernel_image);
    lookout_deinit(&monitor->lookout);
    archive_deinit(&monitor->archive);
    free(monitor->followers.items);
    free(monitor->named.items);
    cleanup_close(&monitor->signals);
}

/* --- Followers */

struct following {
    const struct monitor *monitor;
    const struct census_entry *entry;
    struct workspace *workspace;
    unsigned place;
    pid_t parent;
};

static void follow(void *argument, struct errand_result *result) {
    const struct following *following = argument;
    const struct monitor *monitor = following->monitor;
    signals_depend_on(following->parent);
    result->outcome = follower_run(monitor->options, following->entry, following->workspace, &monitor->kernel_image,
                                   following->place, monitor->signals);
}

static unsigned find_free_place(const struct monitor *monitor) {
    VECTOR(bool) is_taken = {0};
    vector_for_each (child, &monitor->followers) {
        *vector_at(&is_taken, child->place) = true;
    }
    unsigned place = 0;
    while (*vector_at(&is_taken, place))
        place++;
    free(is_taken.items);
    return place;
}

/* If we are killed, it ends as if it had been asked to. */
static bool start_follower(struct monitor *monitor, const struct census_entry *entry, struct error *error) {
    AUTO(workspace) struct workspace workspace;
    if (!workspace_init(&workspace, &monitor->archive, error))
        return false;
    struct child child = {.jvm = entry->jvm.pid, .place = find_free_place(monitor)};
    struct following following = {monitor, entry, &workspace, child.place, getpid()};
    if (!errand_start(&child.errand, follow, &following, SIGTERM, error))
        return false;
    vector_push(&monitor->followers, child);
    return true;
}

static bool is_named_by_pid(const struct monitor *monitor, const struct jvm *jvm) {
    vector_for_each (named, &monitor->named) {
        if (named->pid == jvm->pid && named->start_time == jvm->start_time)
            return true;
    }
    return false;
}

static bool is_wanted(const struct monitor *monitor, const struct census_entry *entry) {
    const struct monitor_options *options = monitor->options;
    vector_for_each (glob, &options->globs) {
        if (main_name_matches(*glob, entry->name))
            return true;
    }
    return is_named_by_pid(monitor, &entry->jvm) || (!options->pids.count && !options->globs.count);
}

static bool take_jvm(void *argument, const struct census_entry *entry) {
    struct monitor *monitor = argument;
    if (!is_wanted(monitor, entry))
        return true;
    struct error error;
    bool has_started = start_follower(monitor, entry, &error);
    if (!has_started && !monitor->has_told_of_start)
        monitor->options->notify("warning: JVMs wait to be monitored: %s", error.text);
    monitor->has_told_of_start = !has_started;
    return has_started;
}

static void forget_named(struct monitor *monitor, pid_t pid) {
    size_t kept = 0;
    vector_for_each (named, &monitor->named) {
        if (named->pid != pid && !jvm_has_exited(named))
            monitor->named.items[kept++] = *named;
    }
    monitor->named.count = kept;
}

/* The next follower attaches again, so a crash that comes back must not do so often. */
static void take_crash(struct monitor *monitor, pid_t jvm, const struct error *cause) {
    monitor->options->notify("warning: the recording of JVM %d has broken off, and will start again: %s", jvm,
                             cause->text);
    lookout_take_back(&monitor->lookout, jvm, clock_now() + monitor->restart_pause);
    if (monitor->restart_pause < LAST_RESTART)
        monitor->restart_pause *= 2;
    rescue_look_soon(&monitor->rescue);
}

static void collect_followers(struct monitor *monitor, bool waits) {
    size_t kept = 0;
    vector_for_each (child, &monitor->followers) {
        struct errand_result result;
        if (!errand_collect(&child->errand, waits, &result)) {
            monitor->followers.items[kept++] = *child;
            continue;
        }
        monitor->has_recorded |= result.outcome != 0;
        if (result.outcome == ERRAND_CRASHED)
            take_crash(monitor, child->jvm, &result.error);
        else
            forget_named(monitor, child->jvm);
    }
    monitor->followers.count = kept;
}

/* --- The whole */

static void prune(struct monitor *monitor) {
    const struct monitor_options *options = monitor->options;
    size_t unsent_count = archive_prune(&monitor->archive, options->keep, options->max_size);
    if (unsent_count && options->endpoint && !monitor->has_told_of_unsent) {
        options->notify("warning: --keep or --max-size is deleting packs that have not been sent");
        monitor->has_told_of_unsent = true;
    }
    monitor->next_prune =
        clock_now() + (options->every < LONGEST_PRUNE_INTERVAL ? options->every : LONGEST_PRUNE_INTERVAL);
}

static bool has_work(const struct monitor *monitor) {
    const struct monitor_options *options = monitor->options;
    return !options->pids.count || options->globs.count || monitor->named.count || monitor->followers.count;
}

static void step(struct monitor *monitor) {
    collect_followers(monitor, false);
    rescue_step(&monitor->rescue);
    if (clock_now() >= monitor->next_look) {
        struct error ignored; /* it worked at the start, so the cause will pass */
        lookout_look(&monitor->lookout, take_jvm, monitor, &ignored);
        forget_named(monitor, 0);
        monitor->next_look = clock_now() + LOOK_INTERVAL;
    }
    if (clock_now() >= monitor->next_prune)
        prune(monitor);
    courier_step(&monitor->courier);
}

static void finish(struct monitor *monitor) {
    vector_for_each (child, &monitor->followers) {
        errand_signal(&child->errand, SIGTERM);
    }
    collect_followers(monitor, true);
    rescue_finish(&monitor->rescue);
    courier_finish(&monitor->courier, monitor->signals);
    prune(monitor);
}

static bool find_named(struct monitor *monitor, pid_t pid, struct error *error) {
    struct census_entry entry;
    if (census_find(&entry, pid))
        free(entry.name);
    else if (!jvm_inspect(&entry.jvm, pid, error))
        return false;
    vector_push(&monitor->named, entry.jvm);
    return true;
}

static bool check_perf(const struct monitor_options *options, struct error *error) {
    struct error cause;
    if (perf_plan_check_machine(&options->perf, 0, &cause))
        return true;
    if (!event_list_needs_agent(options->events))
        return error_set(error, "%.900s; without perf, \"-e wall\" still shows where each thread's time goes",
                         cause.text);
    options->notify("there will be no CPU samples, so all running time is one mark, [running], because %s", cause.text);
    return true;
}

static bool prepare(struct monitor *monitor, struct error *error) {
    const struct monitor_options *options = monitor->options;
    if (monitor->signals < 0)
        return error_system(error, "cannot wait for signals");
    vector_for_each (pid, &options->pids) {
        if (!find_named(monitor, *pid, error))
            return false;
    }
    char library[PATH_MAX];
    if (!loader_find_library(library, error) || !check_perf(options, error))
        return false;
    if (!archive_init(&monitor->archive, options->folder, error))
        return false;
    kernel_image_init(&monitor->kernel_image, "/proc/kallsyms");
    options->notify("writing packs to %s", options->folder);
    return lookout_look(&monitor->lookout, take_jvm, monitor, error);
}

bool monitor_run(const struct monitor_options *options, struct error *error) {
    AUTO(monitor)
    struct monitor monitor = {
        .options = options, .signals = signals_open(), .archive.lock = -1, .restart_pause = FIRST_RESTART};
    monitor.courier = (struct courier){.options = options, .archive = &monitor.archive};
    monitor.rescue = (struct rescue){.options = options, .archive = &monitor.archive};
    if (!prepare(&monitor, error))
        return false;
    bool is_asked_to_end = false;
    while (!is_asked_to_end && has_work(&monitor)) {
        is_asked_to_end = signals_await(monitor.signals, monitor.next_look);
        if (!is_asked_to_end)
            step(&monitor);
    }
    finish(&monitor);
    return is_asked_to_end || monitor.has_recorded || error_set(error, "no JVM that -p names could be monitored");
}
