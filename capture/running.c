/* Attach, sample, detach, and collect the agent's files. */
#include "capture/running.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "capture/collection.h"
#include "capture/loader.h"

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

static bool sample(struct recorder *recorder, struct collection *collection, double seconds, struct error *error) {
    pid_t pid = collection->jvm->pid;
    AUTO(sampler) struct sampler sampler;
    if (!sampler_init(&sampler, &recorder->sampler, pid, error))
        return false;
    if (!sampler_publish(&sampler, recorder->sampler.output, error))
        return false;
    if (seconds <= 0)
        recorder->notify("recording JVM %d; press Ctrl-C to stop", pid);
    collection_note_threads(collection);
    wait_for_end(recorder, &sampler, pid, seconds);
    collection_note_threads(collection);
    recorder->has_recorded = sampler_finish(&sampler, error);
    return recorder->has_recorded;
}

static void detach(const struct recorder *recorder, struct jvm *jvm) {
    struct jvm_folder folder;
    if (!jvm_find_agent(jvm, &folder))
        return;
    struct error error;
    bool is_detached = jvm_inspect(jvm, jvm->pid, &error);
    if (is_detached)
        is_detached = loader_send(jvm, "detach", &error);
    if (!is_detached)
        recorder->notify("warning: the agent is still running: %s", error.text);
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
    struct jvm_folder folder;
    bool was_running = jvm_find_agent(&jvm, &folder);
    AUTO(buffer) struct buffer options = {0};
    recorder_append_agent_options(&options, recorder, &(struct sampler){0});
    if (!loader_attach(&jvm, buffer_text(&options), &folder, error))
        return false;
    AUTO(collection) struct collection collection;
    bool is_done = collection_init(&collection, &jvm, &folder, error);
    if (is_done)
        is_done = sample(recorder, &collection, seconds, error);
    if (!was_running)
        detach(recorder, &jvm);
    if (!is_done)
        return false;
    return collection_save(&collection, recorder->sampler.output, !was_running && !recorder->names_dir, error);
}
