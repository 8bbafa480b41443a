/* The original is read, never mapped: its owner can truncate it. */
#include "capture/sharing/mirror.h"

#include <string.h>

#include "base/cleanup.h"
#include "format/agent_trim.h"

enum {
    BLOCK_SIZE = 1 << 16,
    /* By the next update the file may have grown again, so that its size does not show what was taken back. This much
     * of the end is compared, which is more than the agent writes at once for all but the largest methods. */
    UNSETTLED_SIZE = 4 * BLOCK_SIZE,
};

void mirror_deinit(struct mirror *mirror) {
    cleanup_close(&mirror->original);
    cleanup_close(&mirror->copy);
}

static bool write_at(int fd, const uint8_t *data, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(fd, data + done, size - done, (off_t)(offset + done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* Where the original's records start now. */
static uint64_t find_start(const struct mirror *mirror) {
    return mirror->first ? larger(mirror->first, agent_trim_offset(mirror->original)) : 0;
}

/* Writes the blocks that differ, and moves `*at` to the end, or as far as it gets. */
static bool equalize(const struct mirror *mirror, uint64_t *at, uint64_t end, bool *has_differed) {
    uint8_t wanted[BLOCK_SIZE], present[BLOCK_SIZE];
    while (*at < end) {
        ssize_t size = pread(mirror->original, wanted, end - *at < BLOCK_SIZE ? end - *at : BLOCK_SIZE, (off_t)*at);
        if (size <= 0)
            return !size;
        uint64_t start = find_start(mirror);
        if (start > mirror->size && start > *at) {
            errno = ENODATA;
            return false;
        }
        if (start > *at) {
            *at = start;
            continue;
        }
        uint64_t place = *at + mirror->shift;
        ssize_t present_size = *at < mirror->size ? pread(mirror->copy, present, (size_t)size, (off_t)place) : 0;
        if (present_size != size || memcmp(wanted, present, (size_t)size) != 0) {
            *has_differed = true;
            if (!write_at(mirror->copy, wanted, (size_t)size, place))
                return false;
        }
        *at += (uint64_t)size;
    }
    return true;
}

bool mirror_update(struct mirror *mirror, uint64_t size) {
    size = larger(size, mirror->first);
    uint64_t kept = size < mirror->size ? size : mirror->size;
    uint64_t at = kept > mirror->first + UNSETTLED_SIZE ? kept - UNSETTLED_SIZE : mirror->first;
    bool was_taken_back = false;
    if (!equalize(mirror, &at, kept, &was_taken_back))
        return false;
    if (was_taken_back)
        at = mirror->first;
    bool is_copied = equalize(mirror, &at, size, &was_taken_back);
    if (is_copied && at < mirror->size)
        is_copied = !ftruncate(mirror->copy, (off_t)(at + mirror->shift));
    if (is_copied || at > mirror->size)
        mirror->size = at;
    return is_copied;
}

uint64_t mirror_progress(const struct mirror *mirror) {
    uint64_t settled = mirror->size > UNSETTLED_SIZE ? mirror->size - UNSETTLED_SIZE : 0;
    uint64_t start = find_start(mirror);
    return start <= mirror->size ? larger(settled, start) : settled;
}

void mirror_follow(struct mirror *mirror, int original) {
    cleanup_close(&mirror->original);
    mirror->original = original;
    mirror->shift += mirror->size - mirror->first;
    mirror->size = mirror->first;
}

bool mirror_replace_end(struct mirror *mirror, uint64_t offset, const struct buffer *bytes) {
    if (ftruncate(mirror->copy, (off_t)offset))
        return false;
    mirror->shift = offset - mirror->size;
    if (!write_at(mirror->copy, bytes->data, bytes->size, offset))
        return false;
    mirror->shift += bytes->size;
    return true;
}

static bool copy_range(int source, uint64_t from, uint64_t end, int target, uint64_t to) {
    uint8_t block[BLOCK_SIZE];
    while (from < end) {
        errno = EIO; /* for a source that is too short */
        ssize_t size = pread(source, block, end - from < BLOCK_SIZE ? end - from : BLOCK_SIZE, (off_t)from);
        if (size <= 0)
            return false;
        if (!write_at(target, block, (size_t)size, to))
            return false;
        from += (uint64_t)size;
        to += (uint64_t)size;
    }
    return true;
}

bool mirror_fill(const struct mirror *mirror, int file, const struct buffer *inserted, uint64_t from) {
    if (!copy_range(mirror->copy, 0, mirror->first, file, 0))
        return false;
    if (!write_at(file, inserted->data, inserted->size, mirror->first))
        return false;
    return copy_range(mirror->copy, from, mirror_copy_size(mirror), file, mirror->first + inserted->size);
}

void mirror_adopt(struct mirror *mirror, int file, const struct buffer *inserted, uint64_t from) {
    cleanup_close(&mirror->copy);
    mirror->copy = file;
    mirror->shift += mirror->first + inserted->size - from;
}
