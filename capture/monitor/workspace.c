/* The state is one small file, which is overwritten in one write. That takes no new space once it has been written. */
#include "capture/monitor/workspace.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/folder_tree.h"
#include "capture/perf/destination.h"

#define PREFIX "jvm-"

enum { STATE_VERSION = 1 };

static bool try_to_lock(struct workspace *workspace) {
    AUTO_FREE char *path = must_format("%s/state", workspace->folder);
    workspace->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return !flock(workspace->lock, LOCK_EX | LOCK_NB);
}

/* A new workspace is not locked at once. Until the descriptor is closed, none is made or taken for abandoned. */
static int lock_all(const struct archive *archive) {
    int fd = open(archive->own_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(fd, LOCK_EX);
    return fd;
}

bool workspace_init(struct workspace *workspace, const struct archive *archive, struct error *error) {
    AUTO_CLOSE int all = lock_all(archive);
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

/* A state file that is empty or damaged gives no rounds. False if it cannot be read. */
static bool load(struct workspace *workspace) {
    AUTO(buffer) struct buffer file = {0};
    if (!file_read_all(workspace->lock, workspace->folder, &file, &(struct error){0}))
        return false;
    struct cursor state = cursor_over(file.data, file.size);
    uint64_t version = cursor_u64(&state);
    workspace->named_until = cursor_u64(&state);
    uint64_t notes_size = cursor_u64(&state);
    uint64_t count = cursor_u64(&state);
    if (version != STATE_VERSION || notes_size > cursor_left(&state))
        return true;
    buffer_append(&workspace->notes, state.at, notes_size);
    cursor_take(&state, notes_size);
    for (; count && cursor_left(&state) >= sizeof(struct round); count--)
        cursor_read(&state, vector_at(&workspace->rounds, workspace->rounds.count), sizeof(struct round));
    return true;
}

bool workspace_init_abandoned(struct workspace *workspace, const struct archive *archive, const char *folder) {
    AUTO_CLOSE int all = lock_all(archive);
    *workspace = (struct workspace){.archive = archive, .folder = must(strdup(folder))};
    return try_to_lock(workspace) && load(workspace);
}

struct abandoned {
    uint64_t start; /* in nanoseconds since 1970 */
    char *folder;
};

static int compare_starts(const void *a, const void *b) {
    return COMPARE(((const struct abandoned *)a)->start, ((const struct abandoned *)b)->start);
}

static uint64_t wall_start(const struct round *round) {
    return round->period.from + round->wall_clock_offset;
}

void workspace_list_abandoned(const struct archive *archive, struct pool *folders) {
    DIR *entries = opendir(archive->own_folder);
    if (!entries)
        return;
    VECTOR(struct abandoned) found = {0};
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0)
            continue;
        AUTO_FREE char *folder = must_format("%s/%s", archive->own_folder, entry->d_name);
        AUTO(workspace) struct workspace workspace;
        if (workspace_init_abandoned(&workspace, archive, folder))
            vector_push(&found, (struct abandoned){workspace.rounds.count ? wall_start(workspace.rounds.items) : 0,
                                                   must(strdup(folder))});
    }
    closedir(entries);
    vector_sort(&found, compare_starts);
    vector_for_each (each, &found) {
        pool_add_text(folders, each->folder);
        free(each->folder);
    }
    free(found.items);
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

static bool append_pack(struct buffer *out, const struct workspace *workspace, const char *path,
                        struct mapped_files files, const struct profile_round *round, struct error *error) {
    struct profile_options options = {
        .input = path, .jit_dir = workspace->folder, .mapped_files = files, .round = round};
    AUTO(profile) struct profile *profile = profile_create(&options, error);
    if (!profile)
        return false;
    struct named_samples named = {.until = workspace->named_until};
    profile_pack(profile, &(struct profile_packing){.visit = visit_named, .argument = &named}, out);
    return true;
}

/* The name is fixed, so that the processes that are killed here leave one file between them. */
static bool write_file(const char *path, const struct buffer *bytes, struct error *error) {
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_system(error, "cannot write to %s", path);
    return file_write_all(fd, path, bytes->data, bytes->size, error);
}

/* After a crash of the host, the state may name a recording of which nothing has reached the disk. */
static bool has_nothing(const char *recording) {
    struct stat status;
    return stat(recording, &status) ? errno == ENOENT : !status.st_size;
}

bool workspace_pack(const struct workspace *workspace, size_t index, const struct workspace_packing *how,
                    struct error *error) {
    const struct round *chosen = &workspace->rounds.items[index];
    struct profile_round round = {.period = period_common(chosen->period, (struct period){0, workspace->named_until}),
                                  .wall_clock_offset = chosen->wall_clock_offset,
                                  .kernel_image = how->kernel_image};
    AUTO_FREE char *recording = workspace_recording(workspace, chosen->number);
    if (!period_length(round.period) || has_nothing(recording))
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
    if (!append_pack(&pack, workspace, recording, how->files, &round, error))
        return false;
    AUTO_FREE char *path = must_format("%s/pack", workspace->folder);
    if (write_file(path, &pack, error) &&
        archive_add(workspace->archive, path, wall_start(chosen), title, how->is_to_send, error))
        return true;
    unlink(path);
    return false;
}

void workspace_drop(struct workspace *workspace, size_t index) {
    struct round *dropped = &workspace->rounds.items[index];
    AUTO_FREE char *path = workspace_recording(workspace, dropped->number);
    workspace->rounds.count--;
    memmove(dropped, dropped + 1, (workspace->rounds.count - index) * sizeof *dropped);
    struct error ignored; /* the state then names a recording that has gone */
    workspace_save(workspace, &ignored);
    unlink(path);
}

/* Each folder in a workspace is a copy of an agent's files. */
static bool link_copies(const struct workspace *workspace, const struct workspace *other, struct error *error) {
    DIR *entries = opendir(workspace->folder);
    if (!entries)
        return error_system(error, "cannot read %s", workspace->folder);
    bool is_linked = true;
    for (const struct dirent *entry; is_linked && (entry = readdir(entries));) {
        AUTO_FREE char *path = must_format("%s/%s", workspace->folder, entry->d_name);
        AUTO_FREE char *target = must_format("%s/%s", other->folder, entry->d_name);
        struct stat status;
        if (*entry->d_name != '.' && !lstat(path, &status) && S_ISDIR(status.st_mode))
            is_linked = folder_tree_link(path, target, error);
    }
    closedir(entries);
    return is_linked;
}

static bool share_oldest(const struct workspace *workspace, struct workspace *other, struct error *error) {
    AUTO_FREE char *path = workspace_recording(workspace, workspace->rounds.items[0].number);
    AUTO_FREE char *target = workspace_recording(other, workspace->rounds.items[0].number);
    if (link(path, target))
        return error_system(error, "cannot create %s", target);
    if (!link_copies(workspace, other, error))
        return false;
    buffer_append(&other->notes, workspace->notes.data, workspace->notes.size);
    vector_push(&other->rounds, workspace->rounds.items[0]);
    other->named_until = workspace->named_until;
    return workspace_save(other, error) && folder_tree_sync(other->folder, error);
}

bool workspace_set_aside_oldest(struct workspace *workspace, struct error *error) {
    AUTO(workspace) struct workspace other;
    if (!workspace_init(&other, workspace->archive, error))
        return false;
    if (!share_oldest(workspace, &other, error)) {
        workspace_remove(&other);
        return false;
    }
    workspace_drop(workspace, 0);
    return true;
}

size_t workspace_expire(struct workspace *workspace, size_t spared, struct workspace_limits *limits) {
    size_t count = 0;
    for (; workspace->rounds.count > spared; count++) {
        const struct round *oldest = workspace->rounds.items;
        if (limits->size <= limits->max_size && wall_start(oldest) + limits->keep >= clock_wall())
            break;
        AUTO_FREE char *recording = workspace_recording(workspace, oldest->number);
        uint64_t freed = folder_tree_size(workspace->rounds.count == 1 ? workspace->folder : recording);
        limits->size -= freed < limits->size ? freed : limits->size;
        workspace_drop(workspace, 0);
    }
    return count;
}
