/* A recording has its name from the moment that sampling begins, so a recorder that is killed leaves it there. */
#include "capture/perf/destination.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "format/perf_file.h"

static bool check_unused(const char *path, struct error *error) {
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK)
        return error_set(error, "another \"perf-jvm record\" is writing %s; name another file with -o", path);
    return true;
}

bool destination_init(struct destination *destination, const char *path, struct error *error) {
    *destination = (struct destination){.path = path, .folder = must_format("%s.jvm", path), .fd = -1};
    if (!check_unused(path, error))
        return false;
    AUTO_FREE char *temporary = must_format("%s.%d.tmp", path, getpid());
    destination->fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (destination->fd < 0)
        return error_system(error, "cannot create %s", path);
    flock(destination->fd, LOCK_EX);
    destination->temporary = must(strdup(temporary));
    return true;
}

void destination_deinit(struct destination *destination) {
    if (destination->temporary)
        destination_remove(destination->temporary);
    if (destination->path)
        cleanup_close(&destination->fd);
    free(destination->temporary);
    free(destination->folder);
    *destination = (struct destination){0};
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type, UNUSED struct FTW *place) {
    return remove(path);
}

void destination_remove(const char *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool destination_replace(const char *path, const char *replacement, struct error *error) {
    struct stat status;
    if (!lstat(path, &status) && S_ISDIR(status.st_mode))
        destination_remove(path);
    if (rename(replacement, path))
        return error_system(error, "cannot rename %s to %s", replacement, path);
    return true;
}

/* The kernel grants a read lease only on a file that nobody has open for writing. Where it grants us none at all,
 * the pid in the name must do. */
static bool is_being_written(int dump, pid_t pid) {
    fcntl(dump, F_SETSIG, SIGURG); /* which is ignored, whereas SIGIO would end us if the lease were broken */
    if (!fcntl(dump, F_SETLEASE, F_RDLCK))
        return false;
    return errno == EAGAIN || !kill(pid, 0) || errno == EPERM;
}

/* Whether the folder has a dump that is being written. */
static bool is_live(const char *folder) {
    DIR *entries = opendir(folder);
    if (!entries)
        return false;
    bool is_found = false;
    for (const struct dirent *entry; !is_found && (entry = readdir(entries));) {
        if (strncmp(entry->d_name, "jit-", strlen("jit-")) != 0)
            continue;
        pid_t pid = (pid_t)strtol(entry->d_name + strlen("jit-"), NULL, 10);
        AUTO_CLOSE int dump = openat(dirfd(entries), entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        is_found = dump >= 0 && is_being_written(dump, pid);
    }
    closedir(entries);
    return is_found;
}

/* Calls the action for each name in `folder`, with its path there and the one that it would have in `other`. */
static void for_each_entry(const char *folder, const char *other, void (*action)(const char *, const char *)) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, NULL);
    if (count < 0)
        return;
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO_FREE char *path = must_format("%s/%s", folder, entry->d_name);
        AUTO_FREE char *counterpart = must_format("%s/%s", other, entry->d_name);
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            action(path, counterpart);
    }
    free(entries);
}

/* A live folder that FILE.jvm has too is only the links that `keep` made. */
static void discard(const char *path, const char *in_new_folder) {
    if (!is_live(path) || !access(in_new_folder, F_OK))
        destination_remove(path);
}

/* If that fails, a reader still finds the file where the recording says that it is. */
static void add_link(const char *path, const char *other) {
    int ignored = link(path, other);
    (void)ignored;
}

static void keep(const char *path, const char *in_old_folder) {
    if (!is_live(path)) {
        rename(path, in_old_folder);
        return;
    }
    mkdir(in_old_folder, 0700);
    for_each_entry(path, in_old_folder, add_link);
}

static bool keep_earlier(const struct destination *destination, struct error *error) {
    AUTO_FREE char *old = must_format("%s.old", destination->path);
    AUTO_FREE char *old_folder = must_format("%s.jvm", old);
    destination_remove(old);
    if (rename(destination->path, old))
        return error_system(error, "cannot keep the earlier recording as %s", old);
    for_each_entry(old_folder, destination->folder, discard);
    if (!access(destination->folder, F_OK) && !file_make_folders(old_folder, error))
        return false;
    for_each_entry(destination->folder, old_folder, keep);
    rmdir(old_folder); /* if it is empty */
    return true;
}

bool destination_publish(struct destination *destination, struct error *error) {
    if (!check_unused(destination->path, error))
        return false;
    if (!access(destination->path, F_OK) && !keep_earlier(destination, error))
        return false;
    if (rename(destination->temporary, destination->path))
        return error_system(error, "cannot create %s", destination->path);
    free(destination->temporary);
    destination->temporary = NULL;
    return true;
}

bool destination_is_unfinished(const char *path) {
    struct error ignored;
    AUTO(perf_file) struct perf_file file;
    if (!perf_file_init(&file, path, NULL, &ignored))
        return false;
    return file.has_feature[PERF_FEATURE_SPOOL];
}
