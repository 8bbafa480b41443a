/* A file in tmpfs is charged to the control group of its writer, and without swap the kernel cannot reclaim it. At the
 * limit a write does not fail: a process of the group is killed. */
#include "base/free_space.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>

#include "base/cleanup.h"
#include "base/descriptor.h"

#define MOST_FREE_ON_DISK (UINT64_C(256) << 20)
#define MOST_FREE_IN_MEMORY (UINT64_C(32) << 20)
#define TMPFS_TYPE 0x01021994U
#define RAMFS_TYPE 0x858458f6U

enum { LONGEST_TEXT = 4096 };

/* The memory controller's names. */
struct controller {
    const char *tag; /* before the group's path in /proc/self/cgroup */
    const char *subfolder;
    const char *limit, *usage;
    const char *caches[2]; /* in memory.stat: the part of the usage that can be reclaimed */
};

/* Version 1 comes first: where both are mounted, it is the one that has the controller. */
static const struct controller controllers[] = {
    {":memory:",
     "/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"\ntotal_active_file ", "\ntotal_inactive_file "}},
    {"0::", "", "memory.max", "memory.current", {"\nactive_file ", "\ninactive_file "}},
};

static uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t excess(uint64_t a, uint64_t b) {
    return a > b ? a - b : 0;
}

/* The text is empty if the file cannot be read. */
static void read_text(const char *folder, const char *name, char text[LONGEST_TEXT]) {
    int length = snprintf(text, LONGEST_TEXT, "%s/%s", folder, name);
    AUTO_CLOSE int fd = length < LONGEST_TEXT ? descriptor_open(text, O_RDONLY, 0) : -1;
    ssize_t size = read(fd, text, LONGEST_TEXT - 1);
    text[size < 0 ? 0 : size] = 0;
}

static uint64_t measure_group(const struct controller *controller, const char *folder, uint64_t own_size) {
    char text[LONGEST_TEXT];
    read_text(folder, controller->limit, text);
    uint64_t limit = strtoull(text, NULL, 10);
    if (!limit || limit >> 62) /* "max", or version 1's number for that */
        return UINT64_MAX;
    read_text(folder, controller->usage, text);
    uint64_t used = strtoull(text, NULL, 10);
    read_text(folder, "memory.stat", text);
    for (size_t i = 0; i < ARRAY_LENGTH(controller->caches); i++) {
        const char *line = strstr(text, controller->caches[i]);
        if (line)
            used = excess(used, strtoull(line + strlen(controller->caches[i]), NULL, 10));
    }
    /* The share is for a program that has yet to use the memory that it was given. */
    return smaller(excess(limit, used + smaller(limit / 32, MOST_FREE_IN_MEMORY)), excess(limit / 16, own_size));
}

/* In a container, the mount may be of its own group while the path is the host's. The walk up ends there too. */
static uint64_t measure_ancestors(const struct controller *controller, const char *mount, const char *path,
                                  uint64_t own_size) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s%.*s", mount, controller->subfolder, (int)strcspn(path, "\n"), path);
    char *below_mount = folder + strlen(mount) + strlen(controller->subfolder);
    uint64_t least = UINT64_MAX;
    for (char *end = strchr(below_mount, 0); end; end = strrchr(below_mount, '/')) {
        *end = 0;
        least = smaller(least, measure_group(controller, folder, own_size));
    }
    return least;
}

uint64_t free_space_in_memory(const char *membership, const char *mount, uint64_t own_size) {
    for (size_t i = 0; i < ARRAY_LENGTH(controllers); i++) {
        const char *tag = strstr(membership, controllers[i].tag);
        if (tag)
            return measure_ancestors(&controllers[i], mount, tag + strlen(controllers[i].tag), own_size);
    }
    return UINT64_MAX;
}

struct free_space free_space_measure(int fd, uint64_t own_size) {
    struct free_space space = {UINT64_MAX, ENOSPC};
    struct statfs mount;
    if (fstatfs(fd, &mount))
        return space;
    uint64_t unit = (uint64_t)mount.f_frsize;
    if (mount.f_blocks && unit)
        space.bytes = excess(mount.f_bavail * unit, smaller(mount.f_blocks * unit / 4, MOST_FREE_ON_DISK));
    if ((uint32_t)mount.f_type != TMPFS_TYPE && (uint32_t)mount.f_type != RAMFS_TYPE)
        return space;
    char membership[LONGEST_TEXT];
    read_text("/proc/self", "cgroup", membership);
    uint64_t in_memory = free_space_in_memory(membership, "/sys/fs/cgroup", own_size);
    return in_memory < space.bytes ? (struct free_space){in_memory, ENOMEM} : space;
}
