/* Others may be writing to the folder meanwhile, so a name that has gone is no error. */
#include "base/folder_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/memory.h"

/* `rest` is what the path has after that of the top: "" or "/a/b". */
typedef bool visitor(void *argument, const char *path, const char *rest, const struct stat *status);

/* Visits regular files and folders, a folder before its contents, until the visitor returns false. */
static bool walk(const char *path, size_t top_length, visitor *visit, void *argument) {
    struct stat status;
    if (lstat(path, &status) || (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
        return true;
    bool goes_on = visit(argument, path, path + top_length, &status);
    AUTO_FREE struct dirent **entries = NULL;
    int count = S_ISDIR(status.st_mode) ? scandir(path, &entries, NULL, NULL) : 0;
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO_FREE char *inner = must_format("%s/%s", path, entry->d_name);
        if (goes_on && strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            goes_on = walk(inner, top_length, visit, argument);
    }
    return goes_on;
}

/* Nothing more can be done for a folder that we may write to but not read, or on a file system without fsync. */
bool folder_tree_sync_one(const char *path, struct error *error) {
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 ? errno == ENOENT || errno == EACCES : !fsync(fd) || errno == EINVAL || errno == EROFS)
        return true;
    return error_system(error, "cannot write to %s", path);
}

bool folder_tree_sync_parent(const char *path, struct error *error) {
    AUTO_FREE char *copy = must(strdup(path));
    return folder_tree_sync_one(dirname(copy), error);
}

static bool sync_entry(void *error, const char *path, UNUSED const char *rest, UNUSED const struct stat *status) {
    return folder_tree_sync_one(path, error);
}

bool folder_tree_sync(const char *path, struct error *error) {
    if (!walk(path, strlen(path), sync_entry, error))
        return false;
    return folder_tree_sync_parent(path, error);
}

static bool add_size(void *sum, UNUSED const char *path, UNUSED const char *rest, const struct stat *status) {
    if (S_ISREG(status->st_mode) && status->st_nlink)
        *(uint64_t *)sum += (uint64_t)status->st_size / status->st_nlink;
    return true;
}

uint64_t folder_tree_size(const char *path) {
    uint64_t sum = 0;
    walk(path, strlen(path), add_size, &sum);
    return sum;
}

struct linking {
    const char *copy;
    struct error *error;
};

static bool link_entry(void *argument, const char *path, const char *rest, const struct stat *status) {
    const struct linking *linking = argument;
    AUTO_FREE char *target = must_format("%s%s", linking->copy, rest);
    if (S_ISDIR(status->st_mode) ? mkdir(target, 0700) : link(path, target))
        return error_system(linking->error, "cannot create %s", target);
    return true;
}

bool folder_tree_link(const char *folder, const char *copy, struct error *error) {
    return walk(folder, strlen(folder), link_entry, &(struct linking){copy, error});
}
