/* An object that is followed for "live" can outlast the sidecar that has its stack, which the agent does not keep. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

/* Appends those stacks, methods and classes from before the offset `end` that such objects still need, as records. */
void inheritance_append(struct buffer *out, struct cursor sidecar, uint64_t end);
