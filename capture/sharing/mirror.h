/* Keeps a copy of a file that the agent appends to, and from whose end it may take back a torn write. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* It owns both descriptors, which may be -1. */
struct mirror {
    int original, copy;
    uint64_t size; /* of the copy, as far as it is known to be right */
};

void mirror_deinit(struct mirror *mirror);

/* Makes the copy equal to the first `size` bytes of the original, or to all of it if that has shrunk. Sets errno on a
 * failure, after which it may be called again. */
bool mirror_update(struct mirror *mirror, uint64_t size);

/* The same for bytes at the start, which have been overwritten in place. */
bool mirror_update_start(const struct mirror *mirror, uint64_t size);
