/* The kernel's own link to a mapped file is only for root. For others the path is next, and then the memory. */
#include "capture/perf/held_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/root.h"
#include "capture/perf/regions.h"
#include "format/elf_rebuild.h"

#define DELETED " (deleted)"
#define ANY_FILE ((struct root_limits){ROOT_ANY_OWNER, UINT64_MAX})

enum { LARGEST_COPY = 1 << 30 };

struct held_file {
    bool is_open;
    int fd;
    struct timespec changed;
    uint64_t last_added; /* by clock_now */
};

void held_files_deinit(struct held_files *held) {
    vector_for_each (file, &held->files) {
        if (file->is_open)
            close(file->fd);
    }
    free(held->files.items);
    pool_deinit(&held->keys);
}

static struct held_file *entry_for(struct held_files *held, const char *path, uint64_t identity) {
    AUTO_FREE char *key = must_format("%" PRIx64 " %s", identity, path);
    return vector_at(&held->files, pool_add_text(&held->keys, key));
}

/* Whether the path that /proc gives now is the recorded one. The file may have been deleted since. */
static bool is_same_path(const char *now, const char *recorded) {
    size_t length = strlen(recorded);
    return !strncmp(now, recorded, length) && (!now[length] || !strcmp(now + length, DELETED));
}

static int open_in(pid_t pid, const char *path) {
    struct error ignored;
    AUTO(root) struct root root;
    root_init(&root, pid, &ignored);
    return root_open(&root, path, ANY_FILE, &ignored);
}

static int open_through_link(const struct perf_mapping *mapping) {
    AUTO_FREE char *link = must_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->pid, mapping->start,
                                       mapping->start + mapping->size);
    char target[PATH_MAX] = {0};
    if (readlink(link, target, sizeof target - 1) < 0 || !is_same_path(target, mapping->path))
        return -1;
    return open_in(0, link);
}

/* A mapping that states no inode has a build id, which the reader checks. */
static int open_by_path(pid_t root, const struct perf_mapping *mapping) {
    int fd = open_in(root, mapping->path);
    struct stat status;
    if (fd < 0 || !mapping->inode || (!fstat(fd, &status) && status.st_ino == mapping->inode))
        return fd;
    close(fd);
    return -1;
}

/* The gaps between a library's segments cannot be read, and stay zero. */
static void copy_region(int memory, const struct perf_mapping *region, struct buffer *image) {
    uint64_t end = region->file_offset + region->size;
    if (region->file_offset > LARGEST_COPY || region->size > LARGEST_COPY)
        return;
    if (end > image->size) {
        must_succeed(buffer_reserve(image, end - image->size));
        memset(image->data + image->size, 0, end - image->size);
        image->size = end;
    }
    ssize_t ignored = pread(memory, image->data + region->file_offset, region->size, (off_t)region->start);
    (void)ignored;
}

/* Returns the address of the file's start, or 0 if that is not mapped. */
static uint64_t copy_regions(const struct perf_mapping *mapping, struct buffer *image) {
    AUTO_FREE char *path = must_format("/proc/%u/mem", mapping->pid);
    AUTO_CLOSE int memory = open(path, O_RDONLY | O_CLOEXEC);
    AUTO(regions) struct regions regions;
    regions_init(&regions, mapping->pid);
    uint64_t base = 0;
    for (struct perf_mapping region; memory >= 0 && regions_next(&regions, &region);) {
        if (!is_same_path(region.path, mapping->path) || (mapping->inode && region.inode != mapping->inode))
            continue;
        if (!base && !region.file_offset)
            base = region.start;
        copy_region(memory, &region, image);
    }
    return base;
}

static int open_copy(const struct perf_mapping *mapping) {
    AUTO(buffer) struct buffer image = {0};
    uint64_t base = copy_regions(mapping, &image);
    if (!base || !elf_rebuild(&image, base))
        return -1;
    int fd = memfd_create("mapped file", MFD_CLOEXEC);
    struct error ignored;
    if (file_write_all(fd, "memory", image.data, image.size, &ignored))
        return fd;
    cleanup_close(&fd);
    return -1;
}

static int open_mapped(const struct perf_mapping *mapping) {
    int fd = open_through_link(mapping);
    if (fd < 0)
        fd = open_by_path((pid_t)mapping->pid, mapping);
    if (fd < 0 && mapping->inode)
        fd = open_by_path(0, mapping);
    if (fd < 0)
        fd = open_copy(mapping);
    return fd;
}

void held_files_add(struct held_files *held, const struct perf_mapping *mapping) {
    uint64_t identity = perf_mapping_identity(mapping);
    if (!mapping->is_executable || mapping->is_in_kernel || !identity)
        return;
    struct held_file *file = entry_for(held, mapping->path, identity);
    file->last_added = clock_now();
    if (file->is_open)
        return;
    int fd = open_mapped(mapping);
    struct stat status;
    if (!fstat(fd, &status))
        *file = (struct held_file){true, fd, status.st_mtim, file->last_added};
}

void held_files_release(struct held_files *held, uint64_t time) {
    struct held_files kept = {0};
    for (uint32_t i = 0; i < held->files.count; i++) {
        struct held_file *file = &held->files.items[i];
        if (file->last_added < time)
            continue;
        *vector_at(&kept.files, pool_add_text(&kept.keys, pool_text(&held->keys, i))) = *file;
        file->is_open = false;
    }
    held_files_deinit(held);
    *held = kept;
}

int held_files_find(void *held, const char *path, uint64_t identity) {
    const struct held_file *file = entry_for(held, path, identity);
    struct stat status;
    if (!file->is_open || fstat(file->fd, &status))
        return -1;
    bool is_unchanged =
        status.st_mtim.tv_sec == file->changed.tv_sec && status.st_mtim.tv_nsec == file->changed.tv_nsec;
    return is_unchanged ? file->fd : -1;
}
