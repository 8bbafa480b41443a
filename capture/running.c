/* Attach, sample, detach, and collect the agent's files. */
#include "capture/running.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "capture/tenancy.h"

#define CHECK_INTERVAL (500 * MILLISECOND)

/* Until the time is up, a signal comes, or the JVM or perf ends. */
static void wait_for_end(const struct recorder *recorder, struct sampler *sampler, pid_t pid, double seconds) {
    uint64_t end = seconds > 0 ? clock_now() + (uint64_t)(seconds * 1e9) : UINT64_MAX;
    for (uint64_t now = clock_now(); now < end; now = clock_now()) {
        if (sampler_has_ended(sampler) || kill(pid, 0))
            return;
        struct timespec pause = clock_timespec(end - now < CHECK_INTERVAL ? end - now : CHECK_INTERVAL);
        int number = sigtimedwait(&recorder->signals, NULL, &pause);
        if (number > 0 && number != SIGCHLD)
            return;
    }
}

static bool sample(struct recorder *recorder, struct tenancy *tenancy, const char *folder, pid_t pid, double seconds,
                   struct error *error) {
    AUTO(sampler) struct sampler sampler;
    if (!sampler_init(&sampler, &recorder->sampler, pid, error))
        return false;
    if (!sampler_publish(&sampler, recorder->sampler.output, error))
        return false;
    if (seconds <= 0)
        recorder->notify("recording JVM %d; press Ctrl-C to stop", pid);
    tenancy_copy(tenancy, folder, error);
    wait_for_end(recorder, &sampler, pid, seconds);
    tenancy_copy(tenancy, folder, error);
    recorder->has_recorded = sampler_finish(&sampler, error);
    return recorder->has_recorded;
}

static bool copies_stacks(const struct recorder *recorder, const struct jvm *jvm) {
    if (recorder->stacks != STACKS_DEFAULT)
        return recorder->stacks == STACKS_DWARF;
    return SAMPLER_KNOWS_FRAMES && !jvm_has_flag(jvm, "PreserveFramePointer");
}

bool running_record(struct recorder *recorder, pid_t pid, double seconds, struct error *error) {
    struct jvm jvm;
    if (!jvm_inspect(&jvm, pid, error))
        return false;
    if (!sampler_check(&recorder->sampler, pid, error))
        return false;
    recorder->sampler.copies_stacks = copies_stacks(recorder, &jvm);
    AUTO(buffer) struct buffer options = {0};
    recorder_append_agent_options(&options, recorder, &(struct sampler){0});
    struct tenancy *tenancy = tenancy_begin(
        &jvm, &(struct tenancy_options){buffer_text(&options), recorder->names_dir, recorder->notify}, error);
    if (!tenancy)
        return false;
    AUTO_FREE char *folder = must_format("%s.jvm", recorder->sampler.output);
    if (sample(recorder, tenancy, folder, pid, seconds, error))
        return tenancy_end(tenancy, folder, error);
    tenancy_end(tenancy, NULL, &(struct error){0});
    return false;
}
