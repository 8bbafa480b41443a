/* The agent notes what it lacks in its settings, and when it slows itself in notices. */
#include "profile/source/wall_warnings.h"

static void warn_of_slowing(const struct sampled_jvm *jvm, enum sampling_notice kind, const char *limit) {
    if (jvm->notices[kind])
        store_warn(jvm->store,
                   "the sampler in JVM %u slowed itself, to as much as %.0f ms between samples, so as not to %s; the "
                   "totals hold, but the shares are less sure; record for longer",
                   jvm->process->pid, (double)jvm->notices[kind] / MILLISECOND, limit);
}

void wall_warnings_of_locks(const struct sampled_jvm *jvm) {
    uint32_t pid = jvm->process->pid;
    warn_of_slowing(jvm, NOTICE_SLOWED_FOR_CPU, "take more than 5% of a core");
    warn_of_slowing(jvm, NOTICE_SLOWED_FOR_SAFEPOINTS, "stop the program for more than 1% of the time");
    if (jvm->settings.lacks & LACKS_THREAD_IDS)
        store_warn(jvm->store,
                   "JVM %u has no samples of waits, because its structures are not those of HotSpot 8 to 25", pid);
    if (jvm->settings.lacks & LACKS_MONITORS)
        store_warn(
            jvm->store,
            "the classes and holders of monitors are not known for JVM %u; give its runtime the module java.management",
            pid);
}

void wall_warnings_of_time(const struct sampled_jvm *jvm) {
    uint32_t pid = jvm->process->pid;
    wall_warnings_of_locks(jvm);
    if (jvm->settings.lacks & LACKS_QUEUE_TIMES)
        store_warn(jvm->store,
                   "the time that JVM %u waited for a CPU counts as other waiting, because it has no schedstat files "
                   "in /proc; they need a kernel with CONFIG_SCHED_INFO",
                   pid);
    if (jvm->settings.lacks & LACKS_SAFEPOINT_TIMES)
        store_warn(
            jvm->store,
            "only the collector's pauses show as such in JVM %u; for the others, run it without -XX:-UsePerfData", pid);
}
