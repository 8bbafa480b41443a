/* Says what was missing from the samples, why, and what to do. */
#include "profile/profile.h"

static double percent(uint64_t part, uint64_t whole) {
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void warn_of_clock(struct profile *profile, const struct dump *dump) {
    const char *path = profile->file.parts.items[0].path;
    if (dump->header.flags & JITDUMP_FLAG_ARCH_TIMESTAMP)
        context_warn(&profile->context,
                     "%s counts cycles (JITDUMP_USE_ARCH_TIMESTAMP), which %s cannot convert, so code at "
                     "reused addresses is not named; unset the variable, and record with \"perf record -k1\"",
                     dump->path, path);
    else
        context_warn(
            &profile->context,
            "%s was recorded without -k1, so samples cannot be matched to code by time: code at "
            "reused addresses is not named, and thread names are the kernel's; record with \"perf record -k1\"",
            path);
}

static void warn_of_gap(struct context *context, const struct process *process) {
    const struct dump *dump = process->gaps.stopped;
    const char *cause = !dump->has_sidecar                      ? "its dump was closed"
                        : dump->stop_reason == SIDECAR_DETACHED ? "the agent was detached; stop perf before detaching"
                        : dump->stop_reason == SIDECAR_LIMIT
                            ? "the agent stopped at maxsize= or ulimit -f; raise the limit"
                            : "the agent could not write; free some disk space, or use dir=";
    context_warn(context, "%.1f%% of the samples of process %u are not named, because %s",
                 percent(process->gaps.in_gap + process->gaps.unnamed, process->gaps.samples), process->pid, cause);
}

static void warn_of_process(struct profile *profile, const struct process *process) {
    struct context *context = &profile->context;
    const struct process_gaps *gaps = &process->gaps;
    vector_for_each (dump, &process->dumps) {
        if (!(*dump)->is_timed)
            warn_of_clock(profile, *dump);
    }
    if (process->is_jvm && !process->markers.count && percent(gaps->unnamed, gaps->samples) >= 1)
        context_warn(context,
                     "JVM %u ran without the agent, or its folder was mounted noexec, so its Java code is not named; "
                     "start it with -agentpath:libperf-jvmti.so, or use \"perf-jvm record\"",
                     process->pid);
    if (gaps->in_gap)
        warn_of_gap(context, process);
    if (gaps->without_frame_pointers)
        context_warn(context,
                     "JVM %u does not keep frame pointers, so %.0f%% of its stacks are truncated; start it with "
                     "-XX:+PreserveFramePointer, or use \"perf-jvm record --stacks dwarf\"",
                     process->pid, percent(gaps->without_frame_pointers, gaps->samples));
    if (percent(gaps->without_rules, gaps->samples) >= 1)
        context_warn(
            context,
            "%.0f%% of the stacks of JVM %u end at compiled code, because the agent ran without its \"unwind\" option",
            percent(gaps->without_rules, gaps->samples), process->pid);
    if (percent(gaps->coarse, gaps->samples) >= 5)
        context_warn(context,
                     "%.0f%% of the samples of JVM %u are in code compiled before the agent was attached, whose "
                     "lines and inlined frames are coarse; start the JVM with the agent, or with "
                     "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints",
                     percent(gaps->coarse, gaps->samples), process->pid);
}

const struct pool *profile_warnings(struct profile *profile) {
    if (profile->lost_count)
        context_warn(&profile->context,
                     "perf lost %llu records (%.1f%%) because its buffers were full; record with a lower "
                     "rate (-F) or larger buffers (perf record -m 8M)",
                     (unsigned long long)profile->lost_count,
                     percent(profile->lost_count, profile->lost_count + profile->sample_count));
    vector_for_each (process, &profile->processes.list) {
        if ((*process)->gaps.samples)
            warn_of_process(profile, *process);
    }
    return &profile->context.warnings;
}
