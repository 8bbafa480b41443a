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

void mirror_follow(struct mirror *mirror, int original, uint64_t header_size) {
    cleanup_close(&mirror->original);
    *mirror = (struct mirror){.original = original,
                              .copy = mirror->copy,
                              .size = header_size,
                              .first = header_size,
                              .shift = mirror->shift + mirror->size - header_size};
}

void mirror_forget_copy(struct mirror *mirror) {
    cleanup_close(&mirror->copy);
    *mirror = (struct mirror){.original = mirror->original, .copy = -1};
}

void mirror_begin_copy(struct mirror *mirror, int copy, uint64_t header_size, const struct buffer *inserted) {
    mirror_forget_copy(mirror);
    struct mirror begun = {mirror->original, copy, header_size, header_size, inserted->size};
    if (mirror_update_start(&begun, header_size) && write_at(copy, inserted->data, inserted->size, header_size))
        *mirror = begun;
    else
        cleanup_close(&copy);
}

bool mirror_update_start(const struct mirror *mirror, uint64_t size) {
    struct mirror unshifted = *mirror;
    unshifted.shift = 0;
    uint64_t at = 0;
    bool has_differed;
    return equalize(&unshifted, &at, size < mirror->size ? size : mirror->size, &has_differed);
}
