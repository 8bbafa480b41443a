/* Writes the rules of generated code as jitdump's unwinding data, which is what perf reads. */
#pragma once

#include "agent/hotspot/rules.h"

/* Appends an unwinding record for code of this size. perf maps the data after the code, so it must fit in `room`
 * bytes, or it would hide the next code. */
void eh_frame_append_record(struct buffer *out, const struct buffer *rows, uint64_t size, uint64_t room, uint64_t date);
