/* Keeps a copy of a file that the agent appends to, and from whose end it may take back a torn write. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

/* It owns both descriptors, which may be -1. */
struct mirror {
    int original, copy;
    uint64_t
        first; /* the size of the original's header, which is the caller's to copy; without one it is never trimmed */
    uint64_t size;  /* up to here, the original is known to be copied right */
    uint64_t shift; /* how much further on its bytes are in the copy */
};

#define MIRROR_OF(fd, header_size) ((struct mirror){(fd), -1, (header_size), (header_size), 0})

void mirror_deinit(struct mirror *mirror);

/* Makes the copy equal to the first `size` bytes of the original, or to all of it if that has shrunk. Sets errno on a
 * failure, after which it may be called again. That is ENODATA if the agent has trimmed what was yet to be copied. */
bool mirror_update(struct mirror *mirror, uint64_t size);

/* The offset before which the original is not needed any more. */
uint64_t mirror_progress(const struct mirror *mirror);

/* Goes on with another original, which it takes over. All of that but its header is appended to the copy. */
void mirror_follow(struct mirror *mirror, int original);

/* Where the present original's records start in the copy. */
static inline uint64_t mirror_present_start(const struct mirror *mirror) {
    return mirror->first + mirror->shift;
}

static inline uint64_t mirror_copy_size(const struct mirror *mirror) {
    return mirror->size + mirror->shift;
}

/* Cuts the copy at this offset, and appends the bytes. Only mirror_follow may come next. Sets errno on a failure. */
bool mirror_replace_end(struct mirror *mirror, uint64_t offset, const struct buffer *bytes);

/* Fills an empty file with the copy's header, the inserted bytes, and the copy from the offset `from`, which is not
 * after the present start. Sets errno on a failure. */
bool mirror_fill(const struct mirror *mirror, int file, const struct buffer *inserted, uint64_t from);

/* Takes over the file that was so filled as the copy. */
void mirror_adopt(struct mirror *mirror, int file, const struct buffer *inserted, uint64_t from);
