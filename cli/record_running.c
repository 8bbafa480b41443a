/* Records a running JVM: attach, sample, detach, and collect the agent's files. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/output.h"
#include "cli/cli.h"
#include "cli/loader.h"
#include "cli/record.h"
#include "profile/generated.h"

/* The agent's files are held open from the start, so that they can be collected after a container has gone. */
struct collection {
    struct jvm jvm;
    struct jvm_folder folder;
    int parent, own; /* the folder above the agent's, and that itself */
    struct buffer thread_ids;
};

static void collection_deinit(struct collection *collection) {
    cleanup_close(&collection->parent);
    cleanup_close(&collection->own);
    buffer_deinit(&collection->thread_ids);
}

static const char *folder_name(const struct collection *collection) {
    return strrchr(collection->folder.inside, '/') + 1;
}

static bool hold_folder(struct collection *collection, struct error *error) {
    const char *inside = collection->folder.inside;
    AUTO_FREE char *above = must(strndup(inside, (size_t)(folder_name(collection) - inside)));
    collection->parent = jvm_open_folder(&collection->jvm, above);
    collection->own = jvm_open_folder(&collection->jvm, inside);
    if (collection->own < 0)
        return error_system(error, "cannot open %s", collection->folder.outside);
    return collection->folder.has_marker ||
           error_set(error,
                     "%s is mounted noexec, so perf cannot see the agent's marker; name another folder with "
                     "--agent dir=PATH",
                     collection->folder.outside);
}

static void note_thread_ids(struct collection *collection) {
    if (collection->jvm.own_pid != collection->jvm.pid)
        generated_read_thread_ids((uint32_t)collection->jvm.pid, &collection->thread_ids);
}

static bool save(const char *folder, const char *name, const void *data, size_t size, struct error *error) {
    AUTO_FREE char *path = must_format("%s/%s", folder, name);
    AUTO(output) struct output output;
    return output_init(&output, path, error) && file_write_all(fileno(output.stream), path, data, size, error) &&
           output_commit(&output, error);
}

static bool collect_file(const struct collection *collection, const char *name, const char *target, bool removes,
                         struct error *error) {
    AUTO_CLOSE int fd = openat(collection->own, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    AUTO(file_view) struct file_view view = {0};
    if (fd < 0)
        return errno == ENOENT || error_system(error, "cannot read %s/%s", collection->folder.outside, name);
    if (!file_view_init_open(&view, fd, name, error) || !save(target, name, view.data, view.size, error))
        return false;
    if (removes)
        unlinkat(collection->own, name, 0);
    return true;
}

static bool collect(const struct collection *collection, const char *output, bool removes, struct error *error) {
    /* The dump first: a live agent's sidecar is then at least as new. */
    static const char *const names[][2] = {{"jit", "dump"}, {"jvm", "sidecar"}, {"counts", "json"}};
    AUTO_FREE char *parent = must_format("%s.jvm", output),
                   *target = must_format("%s/%s", parent, folder_name(collection));
    if (!file_make_folders(parent, error))
        return false;
    if (mkdir(target, 0700))
        return errno == EEXIST || error_system(error, "cannot create %s", target); /* the agent writes there itself */
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        AUTO_FREE char *name = must_format("%s-%d.%s", names[i][0], collection->jvm.own_pid, names[i][1]);
        if (!collect_file(collection, name, target, removes, error))
            return false;
    }
    if (removes)
        unlinkat(collection->parent, folder_name(collection), AT_REMOVEDIR);
    const struct buffer *ids = &collection->thread_ids;
    return !ids->size || save(target, GENERATED_THREAD_IDS, ids->data, ids->size, error);
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Until the time is up, a signal comes, or the JVM or perf ends. */
static void wait_for_end(const struct recording *record, struct sampler *sampler) {
    double end = seconds_now() + (record->seconds > 0 ? record->seconds : 1e12);
    for (double left; (left = end - seconds_now()) > 0 && !sampler_has_ended(sampler) && !kill(record->pid, 0);) {
        struct timespec pause = {0, (long)(1e9 * (left < 0.5 ? left : 0.5))};
        int number = sigtimedwait(&record->signals, NULL, &pause);
        if (number > 0 && number != SIGCHLD)
            return;
    }
}

static bool sample(struct recording *record, struct collection *collection, struct error *error) {
    AUTO(sampler) struct sampler sampler;
    if (!sampler_init(&sampler, &record->sampler, record->pid, error) ||
        !sampler_publish(&sampler, record->sampler.output, error))
        return false;
    if (record->seconds <= 0)
        cli_message("recording JVM %d; press Ctrl-C to stop", record->pid);
    note_thread_ids(collection);
    wait_for_end(record, &sampler);
    note_thread_ids(collection);
    return record->has_recorded = sampler_finish(&sampler, error);
}

bool record_running(struct recording *record, struct error *error) {
    AUTO(collection) struct collection collection = {.parent = -1, .own = -1};
    struct jvm *jvm = &collection.jvm;
    if (!jvm_inspect(jvm, record->pid, error) || !sampler_check(&record->sampler, record->pid, error))
        return false;
    record->sampler.copies_stacks =
        record->stacks == STACKS_DWARF ||
        (record->stacks == STACKS_DEFAULT && SAMPLER_KNOWS_FRAMES && !jvm_has_flag(jvm, "PreserveFramePointer"));
    bool was_running = jvm_find_agent(jvm, &collection.folder);
    AUTO(buffer) struct buffer options = {0};
    record_append_agent_options(&options, record, &(struct sampler){0});
    if (!loader_attach(jvm, buffer_text(&options), &collection.folder, error))
        return false;
    bool is_done = hold_folder(&collection, error) && sample(record, &collection, error);
    struct error late;
    struct jvm_folder still;
    if (!was_running && jvm_find_agent(jvm, &still) &&
        !(jvm_inspect(jvm, record->pid, &late) && loader_send(jvm, "detach", &late)))
        cli_message("warning: the agent is still running: %s", late.text);
    return is_done && collect(&collection, record->sampler.output, !was_running && !record->names_dir, error);
}
