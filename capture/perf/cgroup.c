/* A container's cgroup namespace hides the groups of other containers from its own mounts. But each of those has its
 * own group mounted. /proc shows a process's group and the root of any mount relative to the reader's namespace, as in
 * "/../../other", so the two can be compared. */
#include "capture/perf/cgroup.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/procfs.h"
#include "base/root.h"

enum { ROOT_GROUP_INODE = 1 };

static bool lists_perf_event(const char *list) {
    AUTO_FREE char *enclosed = must_format(",%s,", list);
    return strstr(enclosed, ",perf_event,");
}

/* A line is "NUMBER:CONTROLLERS:PATH". The controller is in version 2 unless a hierarchy of version 1 has it. */
static const char *find_group(char *groups, bool *is_version_1) {
    const char *unified = NULL;
    while (groups) {
        char *path = strsep(&groups, "\n");
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        *is_version_1 = path && lists_perf_event(controllers);
        if (*is_version_1)
            return path;
        if (path && !*controllers)
            unified = path;
    }
    return unified;
}

/* mountinfo writes a blank or a backslash as a backslash and three octal digits. */
static void unescape(char *text) {
    char *out = text;
    for (const char *at = text; *at; at++) {
        bool is_escape = *at == '\\' && strspn(at + 1, "01234567") >= 3;
        *out++ = is_escape ? (char)((at[1] - '0') * 64 + (at[2] - '0') * 8 + (at[3] - '0')) : *at;
        at += is_escape ? 3 : 0;
    }
    *out = 0;
}

/* What the group's path has after the mount's root, or NULL if the group is not below that. */
static const char *path_below(const char *group, const char *root) {
    size_t length = strcmp(root, "/") != 0 ? strlen(root) : 0;
    if (strncmp(group, root, length) != 0 || (group[length] && group[length] != '/'))
        return NULL;
    const char *rest = group + length;
    return !strcmp(rest, "/..") || !strncmp(rest, "/../", 4) ? NULL : rest;
}

/* A line is "ID PARENT DEVICE ROOT PLACE ... - TYPE SOURCE OPTIONS". */
static char *path_in_mount(char *line, const char *group, bool is_version_1) {
    const char *tail = strstr(line, is_version_1 ? " - cgroup " : " - cgroup2 ");
    if (!tail || (is_version_1 && !lists_perf_event(strrchr(tail, ' ') + 1)))
        return NULL;
    for (int i = 0; i < 3; i++)
        strsep(&line, " ");
    char *root = strsep(&line, " ");
    char *place = strsep(&line, " ");
    if (!place)
        return NULL;
    unescape(root);
    unescape(place);
    const char *rest = path_below(group, root);
    return rest ? must_format("%s%s", place, rest) : NULL;
}

char *cgroup_find_path(const char *groups, const char *mounts) {
    AUTO_FREE char *group_lines = must(strdup(groups));
    AUTO_FREE char *mount_lines = must(strdup(mounts));
    bool is_version_1 = false;
    const char *group = find_group(group_lines, &is_version_1);
    char *path = NULL;
    for (char *rest = mount_lines; group && rest && !path;)
        path = path_in_mount(strsep(&rest, "\n"), group, is_version_1);
    return path;
}

/* The container may have mounted anything over it. */
static bool is_useful_group(int folder) {
    struct statfs system;
    struct stat status;
    if (fstatfs(folder, &system) || fstat(folder, &status))
        return false;
    bool is_group = system.f_type == CGROUP_SUPER_MAGIC || system.f_type == CGROUP2_SUPER_MAGIC;
    return is_group && S_ISDIR(status.st_mode) && status.st_ino != ROOT_GROUP_INODE;
}

static int open_in_mounts_of(pid_t viewer, const char *groups) {
    AUTO(buffer) struct buffer mounts = {0};
    struct error ignored;
    procfs_read(viewer, "mountinfo", &mounts, &ignored);
    AUTO_FREE char *path = cgroup_find_path(groups, buffer_text(&mounts));
    if (!path)
        return -1;
    AUTO(root) struct root root;
    root_init(&root, viewer == getpid() ? 0 : viewer, &ignored);
    AUTO_CLOSE int found = root_find(&root, path);
    return is_useful_group(found) ? openat(found, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
}

int cgroup_open(pid_t pid) {
    AUTO(buffer) struct buffer groups = {0};
    procfs_read(pid, "cgroup", &groups, &(struct error){0});
    int folder = open_in_mounts_of(getpid(), buffer_text(&groups));
    return folder >= 0 ? folder : open_in_mounts_of(pid, buffer_text(&groups));
}
