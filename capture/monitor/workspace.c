/* The state is one small file, which is overwritten in one write. That takes no new space once it has been written. */
#include "capture/monitor/workspace.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/output.h"
#include "capture/perf/destination.h"

#define PREFIX "jvm-"

enum { STATE_VERSION = 1 };

static bool try_to_lock(struct workspace *workspace) {
    AUTO_FREE char *path = must_format("%s/state", workspace->folder);
    workspace->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return !flock(workspace->lock, LOCK_EX | LOCK_NB);
}

bool workspace_init(struct workspace *workspace, const struct archive *archive, struct error *error) {
    *workspace = (struct workspace){
        .archive = archive, .folder = must_format("%s/" PREFIX "XXXXXX", archive->own_folder), .lock = -1};
    if (!mkdtemp(workspace->folder))
        return error_system(error, "cannot write to %s", archive->folder);
    if (try_to_lock(workspace))
        return true;
    error_format(error, errno, "cannot write to %s", archive->folder);
    workspace_remove(workspace);
    return false;
}

void workspace_deinit(struct workspace *workspace) {
    if (workspace->folder)
        cleanup_close(&workspace->lock);
    free(workspace->folder);
    buffer_deinit(&workspace->notes);
    free(workspace->rounds.items);
    *workspace = (struct workspace){0};
}

void workspace_remove(const struct workspace *workspace) {
    destination_remove(workspace->folder);
}

bool workspace_save(const struct workspace *workspace, struct error *error) {
    AUTO(buffer) struct buffer state = {0};
    uint64_t head[] = {STATE_VERSION, workspace->named_until, workspace->notes.size, workspace->rounds.count};
    buffer_append(&state, head, sizeof head);
    buffer_append(&state, workspace->notes.data, workspace->notes.size);
    buffer_append(&state, workspace->rounds.items, workspace->rounds.count * sizeof(struct round));
    must_succeed(!state.failed);
    lseek(workspace->lock, 0, SEEK_SET);
    return file_write_all(workspace->lock, workspace->folder, state.data, state.size, error);
}

/* One that is empty or damaged has no rounds. */
static void load(struct workspace *workspace) {
    AUTO(buffer) struct buffer file = {0};
    struct error ignored;
    file_read_all(workspace->lock, workspace->folder, &file, &ignored);
    struct cursor state = cursor_over(file.data, file.size);
    uint64_t version = cursor_u64(&state);
    workspace->named_until = cursor_u64(&state);
    uint64_t notes_size = cursor_u64(&state);
    uint64_t count = cursor_u64(&state);
    if (version != STATE_VERSION || notes_size > cursor_left(&state))
        return;
    buffer_append(&workspace->notes, state.at, notes_size);
    cursor_take(&state, notes_size);
    for (; count && cursor_left(&state) >= sizeof(struct round); count--)
        cursor_read(&state, vector_at(&workspace->rounds, workspace->rounds.count), sizeof(struct round));
}

bool workspace_init_abandoned(struct workspace *workspace, const struct archive *archive) {
    *workspace = (struct workspace){0};
    DIR *entries = opendir(archive->own_folder);
    if (!entries)
        return false;
    for (const struct dirent *entry = readdir(entries); entry && !workspace->folder; entry = readdir(entries)) {
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0)
            continue;
        workspace->archive = archive;
        workspace->folder = must_format("%s/%s", archive->own_folder, entry->d_name);
        if (try_to_lock(workspace))
            load(workspace);
        else
            workspace_deinit(workspace);
    }
    closedir(entries);
    return workspace->folder;
}

char *workspace_recording(const struct workspace *workspace, uint64_t number) {
    return must_format("%s/round-%" PRIu64, workspace->folder, number);
}

/* Hides the samples whose code the copy of the agent's files may not know. */
struct named_samples {
    uint64_t until;
    const struct sample_visitor *visitor;
};

static bool wants_named(void *argument, const struct sample *sample) {
    const struct named_samples *named = argument;
    return sample->time < named->until && named->visitor->wants(named->visitor->argument, sample);
}

static void pass_on(void *argument, const struct sample *sample) {
    const struct named_samples *named = argument;
    named->visitor->visit(named->visitor->argument, sample);
}

static void visit_named(void *argument, struct profile *profile, const struct sample_visitor *visitor) {
    struct named_samples *named = argument;
    named->visitor = visitor;
    profile_visit(profile, &(struct sample_visitor){
                               .wants = wants_named, .visit = pass_on, .argument = named, .event = visitor->event});
}

static bool append_pack(struct buffer *out, const struct workspace *workspace, struct mapped_files files,
                        const struct profile_round *round, struct error *error) {
    AUTO_FREE char *path = workspace_recording(workspace, workspace->rounds.items[0].number);
    struct profile_options options = {
        .input = path, .jit_dir = workspace->folder, .mapped_files = files, .round = round};
    AUTO(profile) struct profile *profile = profile_create(&options, error);
    if (!profile)
        return false;
    struct named_samples named = {.until = workspace->named_until};
    profile_pack(profile, &(struct profile_packing){.visit = visit_named, .argument = &named}, out);
    return true;
}

bool workspace_pack_oldest(const struct workspace *workspace, struct mapped_files files,
                           const struct kernel_image *kernel_image, bool is_to_send, struct error *error) {
    const struct round *oldest = workspace->rounds.items;
    struct profile_round round = {.period = period_common(oldest->period, (struct period){0, workspace->named_until}),
                                  .wall_clock_offset = oldest->wall_clock_offset,
                                  .kernel_image = kernel_image};
    if (!period_length(round.period))
        return true;
    struct cursor notes = cursor_over(workspace->notes.data, workspace->notes.size);
    const char *title = cursor_string(&notes);
    round.preferred_event = cursor_string(&notes);
    VECTOR(const char *) labels = {0};
    while (cursor_left(&notes))
        vector_push(&labels, cursor_string(&notes));
    AUTO_FREE void *owned = labels.items;
    round.labels = labels.items;
    round.label_count = labels.count;
    AUTO(buffer) struct buffer pack = {0};
    if (!append_pack(&pack, workspace, files, &round, error))
        return false;
    AUTO_FREE char *path = must_format("%s/pack", workspace->folder);
    if (!output_save(path, pack.data, pack.size, error))
        return false;
    return archive_add(workspace->archive, path, round.period.from + round.wall_clock_offset, title, is_to_send, error);
}

void workspace_drop_oldest(struct workspace *workspace) {
    AUTO_FREE char *path = workspace_recording(workspace, workspace->rounds.items[0].number);
    workspace->rounds.count--;
    memmove(workspace->rounds.items, workspace->rounds.items + 1, workspace->rounds.count * sizeof(struct round));
    struct error ignored; /* the round would then be packed again, or be missed */
    workspace_save(workspace, &ignored);
    unlink(path);
}
