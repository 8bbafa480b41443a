/* Attach, sample while the agent's files are copied, and leave. */
#include "capture/running.h"

#include <libgen.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/memory.h"
#include "capture/sharing/tenancy.h"

/* Until the time is up, a signal comes, or the JVM or perf ends. Without the agent's files there is no point in
 * going on either. */
static bool record_until(struct recorder *recorder, struct tenancy *tenancy, const struct jvm *jvm, uint64_t end,
                         struct error *error) {
    while (clock_now() < end && !cpu_sampling_has_ended(&recorder->cpu) && !jvm_has_exited(jvm)) {
        if (!tenancy_copy(tenancy, recorder->destination.folder, error))
            return false;
        struct signalfd_siginfo received = recorder_run(recorder, end);
        if (recorder_is_interrupt(&received))
            break;
    }
    return true;
}

static bool sample(struct recorder *recorder, struct tenancy *tenancy, const struct jvm *jvm, double seconds,
                   struct error *error) {
    uint64_t end = UINT64_MAX;
    if (seconds > 0)
        end = clock_now() + (uint64_t)(seconds * 1e9);
    else
        recorder->options->notify("recording JVM %d; press Ctrl-C to stop", jvm->pid);
    if (record_until(recorder, tenancy, jvm, end, error))
        return recorder_stop(recorder, error);
    recorder_stop(recorder, &(struct error){0});
    return false;
}

bool running_record(struct recorder *recorder, pid_t pid, double seconds, struct error *error) {
    const struct recorder_options *options = recorder->options;
    struct jvm jvm;
    if (!jvm_inspect(&jvm, pid, error))
        return false;
    if (!cpu_sampling_choose(&recorder->cpu, pid, error))
        return false;
    bool copies_stacks = cpu_sampling_uses_perf(&recorder->cpu) &&
                         perf_plan_copies_stacks(&options->perf, !jvm_has_flag(&jvm, "PreserveFramePointer"));
    AUTO(buffer) struct buffer agent_options = {0};
    recorder_append_agent_options(recorder, copies_stacks, &agent_options);
    AUTO_FREE char *output = must(strdup(options->output));
    struct tenancy_options terms = {.scratch_folder = dirname(output),
                                    .agent_options = buffer_text(&agent_options),
                                    .keeps_files = options->names_dir,
                                    .notify = options->notify};
    struct tenancy *tenancy = tenancy_begin(&jvm, &terms, error);
    if (!tenancy)
        return false;
    bool is_done =
        recorder_start(recorder, pid, copies_stacks, copies_stacks ? PERF_PLAN_LOW_RATE : PERF_PLAN_USUAL_RATE, error);
    if (is_done)
        is_done = sample(recorder, tenancy, &jvm, seconds, error);
    const char *folder = recorder->has_recorded ? recorder->destination.folder : NULL;
    if (is_done)
        return tenancy_end(tenancy, folder, error);
    tenancy_end(tenancy, folder, &(struct error){0});
    return false;
}
