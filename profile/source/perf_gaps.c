/* A sample is judged by its innermost frame that is neither the kernel's nor native. */
#include "profile/source/perf_gaps.h"

void perf_gaps_deinit(struct perf_gaps *gaps) {
    free(gaps->processes.items);
}

static bool is_coarse(const struct location *location) {
    if (!location_is_generated(location, FRAME_COMPILED))
        return false;
    uint64_t last = location->code->dump->coarse_through;
    return last && location->code->index <= last;
}

static void count_location(struct process_gaps *gaps, const struct location *location) {
    if (location->kind == LOCATION_ANONYMOUS) {
        gaps->unnamed++;
    } else if (location->kind == LOCATION_IN_GAP) {
        gaps->in_gap++;
        gaps->stopped = location->code->dump;
    } else if (is_coarse(location)) {
        gaps->coarse++;
    }
}

void perf_gaps_count(struct perf_gaps *all, const struct traced_sample *sample) {
    struct process_gaps *gaps = vector_at(&all->processes, sample->process->number);
    gaps->samples++;
    gaps->without_frame_pointers += sample->cut == CUT_WITHOUT_FRAME_POINTERS;
    gaps->without_rules += sample->cut == CUT_WITHOUT_RULES;
    for (size_t i = sample->kernel_depth; i < sample->stack.count; i++) {
        if (sample->stack.items[i]->kind != LOCATION_NATIVE) {
            count_location(gaps, sample->stack.items[i]);
            return;
        }
    }
}

static double percent(uint64_t part, uint64_t whole) {
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void warn_of_clock(struct store *store, const char *path, const struct dump_index *dump) {
    if (dump->header.flags & JITDUMP_FLAG_ARCH_TIMESTAMP)
        store_warn(store,
                   "%s counts cycles (JITDUMP_USE_ARCH_TIMESTAMP), which %s cannot convert, so code at "
                   "reused addresses is not named; unset the variable, and record with \"perf record -k1\"",
                   dump->path, path);
    else
        store_warn(store,
                   "%s was recorded without -k1, so samples cannot be matched to code by time: code at "
                   "reused addresses is not named, and thread names are the kernel's; record with \"perf record -k1\"",
                   path);
}

static void warn_of_gap(struct store *store, const struct process *process, const struct process_gaps *gaps) {
    const struct dump_index *dump = gaps->stopped;
    const char *cause = !dump->has_sidecar                      ? "its dump was closed"
                        : dump->stop_reason == SIDECAR_DETACHED ? "the agent was detached; stop perf before detaching"
                        : dump->stop_reason == SIDECAR_LIMIT
                            ? "the agent stopped at maxsize= or ulimit -f; raise the limit"
                            : "the agent could not write; free some disk space, or use dir=";
    store_warn(store, "%.1f%% of the samples of process %u are not named, because %s",
               percent(gaps->in_gap + gaps->unnamed, gaps->samples), process->pid, cause);
}

static void warn_of_process(struct perf_source *source, const struct process *process,
                            const struct process_gaps *gaps) {
    struct store *store = source->resolver.store;
    vector_for_each (dump, &process->dumps) {
        if (!(*dump)->is_timed)
            warn_of_clock(store, perf_source_path(source), *dump);
    }
    if (process->is_jvm && !process->markers.count && percent(gaps->unnamed, gaps->samples) >= 1)
        store_warn(store,
                   "JVM %u ran without the agent, or its folder was mounted noexec, so its Java code is not named; "
                   "start it with -agentpath:libperf-jvmti.so, or use \"perf-jvm record\"",
                   process->pid);
    if (gaps->in_gap)
        warn_of_gap(store, process, gaps);
    if (gaps->without_frame_pointers)
        store_warn(store,
                   "JVM %u does not keep frame pointers, so %.0f%% of its stacks are truncated; start it with "
                   "-XX:+PreserveFramePointer, or use \"perf-jvm record --stacks dwarf\"",
                   process->pid, percent(gaps->without_frame_pointers, gaps->samples));
    if (percent(gaps->without_rules, gaps->samples) >= 1)
        store_warn(
            store,
            "%.0f%% of the stacks of JVM %u end at compiled code, because the agent ran without its \"unwind\" option",
            percent(gaps->without_rules, gaps->samples), process->pid);
    if (percent(gaps->coarse, gaps->samples) >= 5)
        store_warn(store,
                   "%.0f%% of the samples of JVM %u are in code compiled before the agent was attached, whose "
                   "lines and inlined frames are coarse; start the JVM with the agent, or with "
                   "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints",
                   percent(gaps->coarse, gaps->samples), process->pid);
}

void perf_gaps_warn(const struct perf_gaps *gaps, struct perf_source *source) {
    for (size_t i = 0; i < gaps->processes.count; i++)
        if (gaps->processes.items[i].samples)
            warn_of_process(source, source->resolver.processes.list.items[i], &gaps->processes.items[i]);
}
