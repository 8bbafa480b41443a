/* A file is looked at through O_PATH, and opened only when it has passed. */
#include "base/root.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/memory.h"

bool root_init(struct root *root, pid_t pid, struct error *error) {
    *root = (struct root){0};
    if (pid)
        snprintf(root->name, sizeof root->name, "/proc/%d/root", pid);
    root->fd = open(pid ? root->name : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root->fd < 0)
        return error_system(error, "cannot open %s/", root->name);
    return true;
}

void root_deinit(struct root *root) {
    cleanup_close(&root->fd);
    root->fd = -1;
}

/* For kernels before 5.6, and sandboxes that deny openat2: no link is followed at all. */
static int find_without_links(int root, const char *path) {
    AUTO_FREE char *copy = must(strdup(path));
    int found = fcntl(root, F_DUPFD_CLOEXEC, 0);
    for (char *rest = copy; rest && found >= 0;) {
        const char *name = strsep(&rest, "/");
        AUTO_CLOSE int parent = found;
        if (!strcmp(name, "..")) {
            errno = EXDEV;
            return -1;
        }
        found = openat(parent, *name ? name : ".", O_PATH | O_NOFOLLOW | O_CLOEXEC);
    }
    return found;
}

int root_find(const struct root *root, const char *path) {
    if (!*root->name)
        return open(path, O_PATH | O_CLOEXEC);
    if (root->fd < 0) {
        errno = ENOENT;
        return -1;
    }
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int found = (int)syscall(SYS_openat2, root->fd, path, &how, sizeof how);
    /* EAGAIN: something was renamed meanwhile, so the kernel cannot vouch for a "..". */
    if (found < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN))
        return find_without_links(root->fd, path);
    return found;
}

static bool check(int found, const char *shown, struct root_limits limits, struct error *error) {
    struct stat status;
    if (found < 0 || fstat(found, &status))
        return error_system(error, "cannot open %s", shown);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s is %s", shown, S_ISLNK(status.st_mode) ? "a link" : "not a regular file");
    if (limits.owner != ROOT_ANY_OWNER && status.st_uid != limits.owner && status.st_uid != 0)
        return error_set(error, "%s belongs to user %u, not to its process's", shown, status.st_uid);
    if ((uint64_t)status.st_size > limits.largest_size)
        return error_set(error, "%s is over the limit of %" PRIu64 " MB", shown, limits.largest_size >> 20);
    return true;
}

static int open_found(int found, const char *shown, struct root_limits limits, struct error *error) {
    if (!check(found, shown, limits, error))
        return -1;
    AUTO_FREE char *same = must_format("/proc/self/fd/%d", found);
    /* O_NONBLOCK: the owner's lease on the file would make us wait. */
    int fd = open(same, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        error_format(error, errno, "cannot open %s", shown);
    return fd;
}

int root_open(const struct root *root, const char *path, struct root_limits limits, struct error *error) {
    AUTO_FREE char *shown = must_format("%s%s", root->name, path);
    AUTO_CLOSE int found = root_find(root, path);
    return open_found(found, shown, limits, error);
}

int root_open_in(int folder, const char *name, const char *shown, struct root_limits limits, struct error *error) {
    AUTO_CLOSE int found = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    return open_found(found, shown, limits, error);
}

bool root_view(const struct root *root, const char *path, struct root_limits limits, struct file_view *view,
               struct error *error) {
    *view = (struct file_view){0};
    AUTO_CLOSE int fd = root_open(root, path, limits, error);
    if (fd < 0)
        return false;
    return file_view_init_open(view, fd, path, error);
}

const char *root_locate(const struct root *root, const char *shown, const struct stat *file) {
    for (const char *end = strchr(shown, '/'); end; end = strchr(end + 1, '/')) {
        AUTO_CLOSE int found = root_find(root, end);
        struct stat status;
        if (found >= 0 && !fstat(found, &status) && status.st_dev == file->st_dev && status.st_ino == file->st_ino)
            return end;
    }
    return NULL;
}

bool root_begin_acting(uid_t uid, gid_t gid) {
    if (uid == geteuid())
        return false;
    setfsgid(gid);
    setfsuid(uid);
    return true;
}

void root_end_acting(const bool *acting) {
    if (!*acting)
        return;
    setfsuid(geteuid());
    setfsgid(getegid());
}
