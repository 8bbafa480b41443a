/* A folder gets a random id, which ends the names of its packs. So a pack that was renamed, or came from another host,
 * is never taken for ours, and those of many hosts can be copied into one folder. */
#include "capture/monitor/archive.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/folder_tree.h"
#include "format/pack.h"

/* A note that a pack waits comes just before the pack, so only an old one can be that of a pack which has gone. */
enum { ORPHAN_SECONDS = 60 };

static bool make_own_folders(const struct archive *archive, struct error *error) {
    if (!file_make_folders(archive->folder, error))
        return false;
    if (mkdir(archive->own_folder, 0700) && errno != EEXIST)
        return error_system(error, "cannot write to %s", archive->folder);
    struct stat status;
    if (lstat(archive->own_folder, &status))
        return error_system(error, "cannot use %s", archive->own_folder);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return error_set(error, "%s is not a folder of this user's; run monitor as its owner, or name another --dir",
                         archive->own_folder);
    return file_make_folders(archive->unsent, error);
}

static bool take_lock(struct archive *archive, const char *path, struct error *error) {
    archive->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (archive->lock < 0)
        return error_system(error, "cannot open %s", path);
    if (!fcntl(archive->lock, F_SETLK, &(struct flock){.l_type = F_WRLCK}))
        return true;
    if (errno == EAGAIN || errno == EACCES)
        return error_set(error, "another \"perf-jvm monitor\" is writing to %s; name another --dir", archive->folder);
    return error_system(error, "cannot lock %s", path);
}

static bool find_id(struct archive *archive, const char *path, struct error *error) {
    ssize_t size = read(archive->lock, archive->id, ARCHIVE_ID_LENGTH);
    if (size == ARCHIVE_ID_LENGTH && strspn(archive->id, "0123456789abcdef") == ARCHIVE_ID_LENGTH)
        return true;
    uint32_t number;
    if (getrandom(&number, sizeof number, 0) != sizeof number)
        return error_system(error, "cannot make an id for %s", archive->folder);
    snprintf(archive->id, sizeof archive->id, "%08" PRIx32, number);
    lseek(archive->lock, 0, SEEK_SET);
    if (!file_write_all(archive->lock, path, archive->id, ARCHIVE_ID_LENGTH, error))
        return false;
    /* Without the id, the packs would be neither sent nor deleted. Closing another descriptor would drop the lock. */
    if (fsync(archive->lock) && errno != EINVAL)
        return error_system(error, "cannot write to %s", path);
    return folder_tree_sync_one(archive->own_folder, error) && folder_tree_sync_parent(archive->folder, error);
}

bool archive_init(struct archive *archive, const char *folder, struct error *error) {
    *archive = (struct archive){.folder = must(strdup(folder)),
                                .own_folder = must_format("%s/.monitor", folder),
                                .unsent = must_format("%s/.monitor/unsent", folder),
                                .lock = -1};
    AUTO_FREE char *path = must_format("%s/id", archive->own_folder);
    if (!make_own_folders(archive, error))
        return false;
    if (!take_lock(archive, path, error))
        return false;
    return find_id(archive, path, error);
}

void archive_deinit(struct archive *archive) {
    free(archive->folder);
    free(archive->own_folder);
    free(archive->unsent);
    cleanup_close(&archive->lock);
}

static char *make_name(const struct archive *archive, uint64_t time, const char *title) {
    struct tm fields;
    gmtime_r(&(time_t){(time_t)(time / SECOND)}, &fields);
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%S", &fields);
    return must_format("%s.%03uZ-%s-%s" PACK_ENDING, stamp, (unsigned)(time % SECOND / MILLISECOND), title,
                       archive->id);
}

static bool note_unsent(const struct archive *archive, const char *name, struct error *error) {
    AUTO_FREE char *path = must_format("%s/%s", archive->unsent, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_system(error, "cannot write to %s", archive->unsent);
    return folder_tree_sync(path, error);
}

bool archive_add(const struct archive *archive, const char *path, uint64_t time, const char *title, bool is_to_send,
                 struct error *error) {
    AUTO_FREE char *name = make_name(archive, time, title);
    AUTO_FREE char *target = must_format("%s/%s", archive->folder, name);
    if (!folder_tree_sync_one(path, error))
        return false;
    /* A process that was killed after the rename has left the pack, which may have been sent since. */
    bool is_new = access(target, F_OK);
    if (is_to_send && is_new && !note_unsent(archive, name, error))
        return false;
    if (rename(path, target))
        return error_system(error, "cannot write to %s", archive->folder);
    return folder_tree_sync_one(archive->folder, error);
}

static int compare_names(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* Adds the names that we give, in the order of their times. */
static void list_own(const struct archive *archive, const char *folder, struct pool *names) {
    AUTO_FREE char *pattern = must_format("[0-9]???????T??????.???Z-*-%s" PACK_ENDING, archive->id);
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, compare_names);
    for (int i = 0; i < count; i++) {
        if (!fnmatch(pattern, entries[i]->d_name, 0))
            pool_add_text(names, entries[i]->d_name);
        free(entries[i]);
    }
}

static bool find_file(const char *folder, const char *name, struct stat *status) {
    AUTO_FREE char *path = must_format("%s/%s", folder, name);
    return !lstat(path, status) && S_ISREG(status->st_mode);
}

static bool remove_file(const char *folder, const char *name) {
    AUTO_FREE char *path = must_format("%s/%s", folder, name);
    return !unlink(path);
}

size_t archive_prune(const struct archive *archive, uint64_t keep, uint64_t max_size) {
    AUTO(pool) struct pool names = {0};
    list_own(archive, archive->folder, &names);
    uint64_t now = clock_wall(), size = 0;
    size_t unsent_count = 0;
    for (uint32_t left = (uint32_t)names.entries.count; left; left--) {
        const char *name = pool_text(&names, left - 1);
        struct stat status;
        if (!find_file(archive->folder, name, &status))
            continue;
        size += (uint64_t)status.st_size;
        if (size <= max_size && clock_nanoseconds(status.st_mtim) + keep >= now)
            continue;
        if (remove_file(archive->folder, name))
            unsent_count += archive_cross_off(archive, name);
    }
    return unsent_count;
}

void archive_list_unsent(const struct archive *archive, struct pool *names) {
    AUTO(pool) struct pool notes = {0};
    list_own(archive, archive->unsent, &notes);
    for (uint32_t i = 0; i < notes.entries.count; i++) {
        const char *name = pool_text(&notes, i);
        struct stat status;
        if (find_file(archive->folder, name, &status))
            pool_add_text(names, name);
        else if (find_file(archive->unsent, name, &status) && status.st_mtime + ORPHAN_SECONDS < time(NULL))
            archive_cross_off(archive, name);
    }
}

bool archive_cross_off(const struct archive *archive, const char *name) {
    return remove_file(archive->unsent, name);
}
