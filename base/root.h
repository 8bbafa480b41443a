/* The one way to open another process's files. A path is resolved as that process would resolve it, and neither a
 * link nor ".." leads out of its root. For the tool alone. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/file.h"

/* It stays usable after the process has gone, as long as its file systems are there. */
struct root {
    int fd;        /* -1 if it could not be opened; then nothing in it can be */
    char name[32]; /* "/proc/PID/root", or "" for our own; for messages */
};

#define ROOT_ANY_OWNER ((uid_t)-1)

/* What a file must be, besides a regular one. */
struct root_limits {
    uid_t owner; /* this user, or root; or ROOT_ANY_OWNER */
    uint64_t largest_size;
};

/* A pid of 0 is this process. Call deinit after a failure too. */
bool root_init(struct root *root, pid_t pid, struct error *error);
void root_deinit(struct root *root);

/* An O_PATH descriptor of whatever is there, to be given to fstat or, for a folder, to the *at calls. No device or
 * FIFO notices that. -1, with errno, on a failure. In our own root a path may be relative. */
int root_find(const struct root *root, const char *path);

/* Opens a file for reading. -1 on a failure. */
int root_open(const struct root *root, const char *path, struct root_limits limits, struct error *error);

/* The same for a name in a folder that root_find gave. It may not be a link. `shown` is the path for the error. */
int root_open_in(int folder, const char *name, const char *shown, struct root_limits limits, struct error *error);

/* root_open, then file_view_init_open. */
bool root_view(const struct root *root, const char *path, struct root_limits limits, struct file_view *view,
               struct error *error);

/* /proc shows a path from the reader's root, or from the top of a mount namespace, which under chroot is not the
 * process's root. Returns the end of `shown` by which the process itself reaches this very file, or NULL. */
const char *root_locate(const struct root *root, const char *shown, const struct stat *file);

/* Until the end of the scope, this thread uses files with that user's rights, so that the user cannot make root create
 * or delete anything that they could not. It must not be nested. */
#define ROOT_ACT_AS(uid, gid)                                                                                          \
    __attribute__((cleanup(root_end_acting), unused)) bool acting = root_begin_acting(uid, gid)

bool root_begin_acting(uid_t uid, gid_t gid);
void root_end_acting(const bool *acting);
