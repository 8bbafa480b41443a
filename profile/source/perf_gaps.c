/* A sample is judged by its innermost frame that is neither the kernel's nor native. */
#include "profile/source/perf_gaps.h"

#include "base/cleanup.h"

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
        gaps->is_coarse_by_flag = location->code->dump->coarse_through == UINT64_MAX;
    }
}

static bool has_unnamed_interpreted(const struct location_stack *stack) {
    vector_for_each (location, stack) {
        if (frame_is_unnamed_interpreted((*location)->place.frames.items))
            return true;
    }
    return false;
}

/* Before the agent is loaded no Java runs, and all that a stack can lack is the launcher's and the loader's frames. */
static bool is_cut_in_launcher(const struct traced_sample *sample) {
    if (sample->cut == CUT_NONE || !sample->process->dumps.count)
        return false;
    const struct dump_index *dump = sample->process->dumps.items[0];
    if (!dump->clock.is_monotonic || sample->raw.time >= dump->header.timestamp)
        return false;
    vector_for_each (location, &sample->stack) {
        if ((*location)->kind == LOCATION_ANONYMOUS)
            return false;
    }
    return true;
}

static bool measures_time(const struct perf_event *event) {
    return perf_event_is_clock(event) || event->attr.type == PERF_TYPE_HARDWARE;
}

void perf_gaps_count(struct perf_gaps *all, const struct traced_sample *sample) {
    struct process_gaps *gaps = vector_at(&all->processes, sample->process->number);
    gaps->samples++;
    gaps->cuts[is_cut_in_launcher(sample) ? CUT_NONE : sample->cut]++;
    const struct perf_event *event = sample->raw.event;
    gaps->unnamed_interpreted[event->attr.sample_stack_user > PERF_STACK_OF_LINK_REGISTER] +=
        has_unnamed_interpreted(&sample->stack);
    gaps->without_kernel += event->attr.exclude_kernel && measures_time(event);
    for (size_t i = sample->kernel_depth; i < sample->stack.count; i++) {
        if (sample->stack.items[i]->kind != LOCATION_NATIVE) {
            count_location(gaps, sample->stack.items[i]);
            return;
        }
    }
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
               store_percent(gaps->in_gap + gaps->unnamed, gaps->samples), process->pid, cause);
}

static void warn_of_coarse_code(struct store *store, const struct process *process, const struct process_gaps *gaps) {
    double share = store_percent(gaps->coarse, gaps->samples);
    if (share <= STORE_NOTABLE_PERCENT)
        return;
    if (gaps->is_coarse_by_flag)
        store_warn(store,
                   "%.0f%% of the samples of JVM %u are in code compiled with -XX:-DebugNonSafepoints, whose lines and "
                   "inlined frames are coarse; start the JVM without that flag",
                   share, process->pid);
    else
        store_warn(store,
                   "%.0f%% of the samples of JVM %u are in code compiled before the agent was attached, whose "
                   "lines and inlined frames are coarse; start the JVM with the agent, or with "
                   "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints",
                   share, process->pid);
}

static void warn_of_process(struct perf_source *source, const struct process *process,
                            const struct process_gaps *gaps) {
    struct store *store = source->resolver.store;
    vector_for_each (dump, &process->dumps) {
        if (!(*dump)->is_timed)
            warn_of_clock(store, perf_source_path(source), *dump);
    }
    if (process->is_jvm && !process->markers.count && store_percent(gaps->unnamed, gaps->samples) >= 1)
        store_warn(store,
                   "JVM %u ran without the agent, or its folder was mounted noexec, so its Java code is not named; "
                   "start it with -agentpath:libperf-jvmti.so, or use \"perf-jvm record\"",
                   process->pid);
    if (gaps->in_gap)
        warn_of_gap(store, process, gaps);
    else if (process->is_jvm && process->dumps.count &&
             store_percent(gaps->unnamed, gaps->samples) > STORE_NOTABLE_PERCENT)
        store_warn(store,
                   "%.0f%% of the samples of JVM %u are [unknown]: the agent was not yet there, or could not be sure "
                   "whose code it was, as just after a class is unloaded; start the agent before perf",
                   store_percent(gaps->unnamed, gaps->samples), process->pid);
    if (gaps->cuts[CUT_WITHOUT_FRAME_POINTERS])
        store_warn(store,
                   "JVM %u does not keep frame pointers, so %.0f%% of its stacks are truncated; start it with "
                   "-XX:+PreserveFramePointer, or use \"perf-jvm record --stacks dwarf\"",
                   process->pid, store_percent(gaps->cuts[CUT_WITHOUT_FRAME_POINTERS], gaps->samples));
    if (store_percent(gaps->cuts[CUT_WITHOUT_RULES], gaps->samples) >= 1)
        store_warn(
            store,
            "%.0f%% of the stacks of JVM %u end at compiled code, because the agent ran without its \"unwind\" option",
            store_percent(gaps->cuts[CUT_WITHOUT_RULES], gaps->samples), process->pid);
    warn_of_coarse_code(store, process, gaps);
}

static void add_gaps(struct process_gaps *sum, const struct process_gaps *gaps) {
    sum->samples += gaps->samples;
    for (size_t i = 0; i < CUT_COUNT; i++)
        sum->cuts[i] += gaps->cuts[i];
    for (size_t i = 0; i < ARRAY_LENGTH(sum->unnamed_interpreted); i++)
        sum->unnamed_interpreted[i] += gaps->unnamed_interpreted[i];
    sum->without_kernel += gaps->without_kernel;
}

/* `text` continues "N% of the stacks ". */
static void warn_if_notable(struct store *store, uint64_t part, const struct process_gaps *sum, const char *text) {
    double share = store_percent(part, sum->samples);
    if (share > STORE_NOTABLE_PERCENT)
        store_warn(store, "%.0f%% of the stacks %s", share, text);
}

/* A reason that lies with one JVM is not here, and is warned of by its pid. */
static const char *const cut_reasons[CUT_COUNT] = {
    [CUT_UNKNOWN_FRAME] = "at code whose caller cannot be found with certainty, such as a library with no unwind "
                          "tables; --stacks fp may get past it",
    [CUT_COPY_RAN_OUT] = "because they are deeper than perf's copy; record with --perf-arg=--call-graph=dwarf,65528, "
                         "which is the most that Linux copies",
    [CUT_DERAILED] = "at code that keeps no frame pointer; record with --stacks dwarf",
    [CUT_DEPTH_LIMIT] = "at the kernel's limit; raise it with \"sudo sysctl kernel.perf_event_max_stack=1024\", or "
                        "record with --stacks dwarf",
    [CUT_UNTOUCHED_PAGE] = "at a page of the stack that was never used, where the kernel stops copying; --stacks fp "
                           "gets past it",
    [CUT_COMPILER_WITHOUT_FRAME_POINTERS] =
        "at code from a compiler that keeps no frame pointers, such as Graal; record "
        "with --stacks dwarf",
    [CUT_NOT_RECORDED] = "because their callers are in the processor's branch records (lbr), which are not read, or "
                         "were deferred and never came; record with \"perf-jvm record\"",
};

static void warn_of_cuts(struct store *store, const struct process_gaps *sum) {
    uint64_t all = 0;
    enum stack_cut commonest = CUT_UNKNOWN_FRAME;
    for (enum stack_cut cut = 0; cut < CUT_COUNT; cut++) {
        if (!cut_reasons[cut])
            continue;
        AUTO_FREE char *text = must_format("are truncated %s", cut_reasons[cut]);
        warn_if_notable(store, sum->cuts[cut], sum, text);
        all += sum->cuts[cut];
        commonest = sum->cuts[cut] > sum->cuts[commonest] ? cut : commonest;
    }
    if (store_percent(sum->cuts[commonest], sum->samples) > STORE_NOTABLE_PERCENT)
        return;
    AUTO_FREE char *text = must_format("are truncated for several reasons, most often %s", cut_reasons[commonest]);
    warn_if_notable(store, all, sum, text);
}

/* Only record can tell how much that is. */
static void warn_of_kernel_time(const struct perf_source *source) {
    struct store *store = source->resolver.store;
    const char *fact = saved_names_fact(&source->resolver.saved, NAMES_FACT_KERNEL_PERCENT);
    double share = fact ? strtod(fact, NULL) : 0;
    if (!fact)
        store_warn(store,
                   "all time in the kernel, as in system calls, is left out, because perf did not look there; %s",
                   PERF_SOURCE_KERNEL_CURE);
    else if (share > STORE_NOTABLE_PERCENT)
        store_warn(store,
                   "%.0f%% of the CPU time was spent in the kernel, as in system calls, and is left out, because perf "
                   "did not look there; %s",
                   share, PERF_SOURCE_KERNEL_CURE);
}

static void warn_of_all(const struct perf_source *source, const struct process_gaps *sum) {
    struct store *store = source->resolver.store;
    warn_if_notable(store, sum->cuts[CUT_CALLER_SKIPPED], sum,
                    "hold a [missing caller], because frame pointers pass over the caller of code that has no frame; "
                    "record with --stacks dwarf");
    warn_if_notable(store, sum->unnamed_interpreted[0], sum,
                    "hold an interpreted method that is only called \"Interpreter\", because frame pointers do not "
                    "tell which it is; use \"perf-jvm record\" with --stacks dwarf");
    warn_if_notable(store, sum->unnamed_interpreted[1], sum,
                    "hold an interpreted method that is only called \"Interpreter\", because its class had just been "
                    "loaded or redefined, or the agent ran without its \"unwind\" option; use \"perf-jvm record\"");
    warn_of_cuts(store, sum);
    if (sum->without_kernel)
        warn_of_kernel_time(source);
}

/* Shares are of the JVMs' samples if there are any, so that an idle system does not make them look small. */
void perf_gaps_warn(const struct perf_gaps *gaps, struct perf_source *source) {
    struct process_gaps jvms = {0};
    struct process_gaps others = {0};
    for (size_t i = 0; i < gaps->processes.count; i++) {
        const struct process *process = source->resolver.processes.list.items[i];
        add_gaps(process->is_jvm ? &jvms : &others, &gaps->processes.items[i]);
    }
    warn_of_all(source, jvms.samples ? &jvms : &others);
    for (size_t i = 0; i < gaps->processes.count; i++)
        if (gaps->processes.items[i].samples)
            warn_of_process(source, source->resolver.processes.list.items[i], &gaps->processes.items[i]);
}
