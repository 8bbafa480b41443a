/* Keeps a copy of a file that the agent appends to, and from whose end it may take back a torn write. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

/* It owns both descriptors, which may be -1. */
struct mirror {
    int original, copy;
    uint64_t size;  /* of the part of the original that is known to be copied right */
    uint64_t first; /* the original's bytes before this offset are left out */
    uint64_t shift; /* how much further on the others are in the copy */
};

#define MIRROR_OF(fd) ((struct mirror){.original = (fd), .copy = -1})

void mirror_deinit(struct mirror *mirror);

/* Makes the copy equal to the first `size` bytes of the original, or to all of it if that has shrunk. Sets errno on a
 * failure, after which it may be called again. */
bool mirror_update(struct mirror *mirror, uint64_t size);

/* Goes on with another original, which it takes over. All of that but its header is appended to the copy. */
void mirror_follow(struct mirror *mirror, int original, uint64_t header_size);

/* Lets go of the copy, so that a new one gets the present original alone. */
void mirror_forget_copy(struct mirror *mirror);

/* In place of that: takes over an empty file as the copy, and writes the bytes, which are to stand between the
 * original's header and the rest. After a failure there is no copy. */
void mirror_begin_copy(struct mirror *mirror, int copy, uint64_t header_size, const struct buffer *inserted);

/* Where the present original's records start in the copy. */
static inline uint64_t mirror_present_start(const struct mirror *mirror) {
    return mirror->first + mirror->shift;
}

/* Updates bytes at the start, which have been overwritten in place. */
bool mirror_update_start(const struct mirror *mirror, uint64_t size);
