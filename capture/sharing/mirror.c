/* The original is read, never mapped: its owner can truncate it. */
#include "capture/sharing/mirror.h"

#include <string.h>

#include "base/cleanup.h"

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

/* Writes the blocks that differ, and moves `*at` to the end, or as far as it gets. */
static bool equalize(const struct mirror *mirror, uint64_t *at, uint64_t end, bool *has_differed) {
    uint8_t wanted[BLOCK_SIZE], present[BLOCK_SIZE];
    while (*at < end) {
        ssize_t size = pread(mirror->original, wanted, end - *at < BLOCK_SIZE ? end - *at : BLOCK_SIZE, (off_t)*at);
        if (size <= 0)
            return !size;
        ssize_t present_size = *at < mirror->size ? pread(mirror->copy, present, (size_t)size, (off_t)*at) : 0;
        if (present_size != size || memcmp(wanted, present, (size_t)size) != 0) {
            *has_differed = true;
            if (!write_at(mirror->copy, wanted, (size_t)size, *at))
                return false;
        }
        *at += (uint64_t)size;
    }
    return true;
}

bool mirror_update(struct mirror *mirror, uint64_t size) {
    uint64_t kept = size < mirror->size ? size : mirror->size;
    uint64_t at = kept > UNSETTLED_SIZE ? kept - UNSETTLED_SIZE : 0;
    bool was_taken_back = false;
    if (!equalize(mirror, &at, kept, &was_taken_back))
        return false;
    if (was_taken_back)
        at = 0;
    bool is_copied = equalize(mirror, &at, size, &was_taken_back);
    if (is_copied && at < mirror->size)
        is_copied = !ftruncate(mirror->copy, (off_t)at);
    if (is_copied || at > mirror->size)
        mirror->size = at;
    return is_copied;
}

bool mirror_update_start(const struct mirror *mirror, uint64_t size) {
    uint64_t at = 0;
    bool has_differed;
    return equalize(mirror, &at, size < mirror->size ? size : mirror->size, &has_differed);
}
