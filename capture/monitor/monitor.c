/* This process waits for no JVM and no receiver. It starts children for that, and looks after the folder. */
#include "capture/monitor/monitor.h"

#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "capture/cpu_sampling.h"
#include "capture/jvm/loader.h"
#include "capture/monitor/courier.h"
#include "capture/monitor/lookout.h"
#include "capture/monitor/rescue.h"
#include "capture/monitor/signals.h"
#include "capture/monitor/supervisor.h"
#include "format/kernel_image.h"
#include "format/main_name.h"

#define LOOK_INTERVAL SECOND
#define LONGEST_PRUNE_INTERVAL (60 * SECOND)

struct monitor {
    const struct monitor_options *options;
    int signals;
    struct archive archive;
    struct lookout lookout;
    struct courier courier;
    struct kernel_image kernel_image;
    struct supervisor supervisor;
    VECTOR(struct jvm) named; /* those of -p that the supervisor has yet to be given */
    struct rescue rescue;
    uint64_t next_look, next_prune;
    bool has_told_of_unsent;
};

static void monitor_deinit(struct monitor *monitor) {
    courier_deinit(&monitor->courier);
    kernel_image_deinit(&monitor->kernel_image);
    lookout_deinit(&monitor->lookout);
    archive_deinit(&monitor->archive);
    supervisor_deinit(&monitor->supervisor);
    free(monitor->named.items);
    cleanup_close(&monitor->signals);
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

static void forget_named(struct monitor *monitor, pid_t pid) {
    size_t kept = 0;
    vector_for_each (named, &monitor->named) {
        if (named->pid != pid && !jvm_has_exited(named))
            monitor->named.items[kept++] = *named;
    }
    monitor->named.count = kept;
}

static void take_jvm(void *argument, const struct census_entry *entry) {
    struct monitor *monitor = argument;
    if (is_wanted(monitor, entry))
        supervisor_add(&monitor->supervisor, entry);
    forget_named(monitor, entry->jvm.pid);
}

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
    return !options->pids.count || options->globs.count || monitor->named.count || monitor->supervisor.jvms.count;
}

static void step(struct monitor *monitor) {
    if (clock_now() >= monitor->next_look) {
        struct error ignored; /* it worked at the start, so the cause will pass */
        lookout_look(&monitor->lookout, take_jvm, monitor, &ignored);
        forget_named(monitor, 0);
        monitor->next_look = clock_now() + LOOK_INTERVAL;
    }
    if (supervisor_step(&monitor->supervisor, clock_now()))
        rescue_look_soon(&monitor->rescue);
    rescue_step(&monitor->rescue, clock_now());
    if (clock_now() >= monitor->next_prune)
        prune(monitor);
    courier_step(&monitor->courier, clock_now());
}

static void finish(struct monitor *monitor) {
    supervisor_finish(&monitor->supervisor);
    rescue_finish(&monitor->rescue, monitor->signals);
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

/* Samples this process for a moment, so that a perf or a flag that cannot work is known before any JVM is touched. */
static bool try_cpu_sampling(const struct monitor_options *options, struct error *error) {
    AUTO_CLOSE int fd = memfd_create("trial", MFD_CLOEXEC);
    if (fd < 0)
        return error_system(error, "cannot make a file in memory");
    AUTO(cpu_sampling) struct cpu_sampling cpu;
    cpu_sampling_init(&cpu, options->events, &options->perf, options->notify);
    if (!cpu_sampling_choose(&cpu, 0, error))
        return false;
    if (!cpu_sampling_start(&cpu, monitor_plan(getpid()), (struct cpu_output){fd, "", "a file in memory"}, -1, error))
        return false;
    if (!cpu_sampling_uses_perf(&cpu))
        options->notify("there will be no CPU samples, so all running time is one mark, [running], because %s",
                        cpu.why_no_perf.text);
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
    if (!loader_find_library(library, error) || !try_cpu_sampling(options, error))
        return false;
    if (!archive_init(&monitor->archive, options->folder, error))
        return false;
    kernel_image_init(&monitor->kernel_image, "/proc/kallsyms");
    options->notify("writing packs to %s", options->folder);
    return lookout_look(&monitor->lookout, take_jvm, monitor, error);
}

bool monitor_run(const struct monitor_options *options, struct error *error) {
    AUTO(monitor)
    struct monitor monitor = {.options = options, .signals = signals_open(), .archive.lock = -1};
    monitor.courier = (struct courier){.options = options, .archive = &monitor.archive};
    monitor.supervisor.shared =
        (struct follower_shared){options, &monitor.archive, &monitor.kernel_image, monitor.signals};
    rescue_init(&monitor.rescue, options, &monitor.archive);
    if (!prepare(&monitor, error))
        return false;
    bool is_asked_to_end = false;
    while (!is_asked_to_end && has_work(&monitor)) {
        is_asked_to_end = signals_await(monitor.signals, monitor.next_look);
        if (!is_asked_to_end)
            step(&monitor);
    }
    finish(&monitor);
    return is_asked_to_end || monitor.supervisor.has_recorded ||
           error_set(error, "no JVM that -p names could be monitored");
}
