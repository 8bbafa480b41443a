/* The frames at an address in generated code: the compiled method, then those inlined into it there. */
#pragma once

#include "profile/dump.h"

struct frame_list {
    const struct frame *items; /* outermost first */
    size_t count;
};

/* The result lasts as long as the context. */
struct frame_list code_frames_at(struct context *context, struct dump_code *code, uint64_t offset);

/* The frame of a method that the sidecar defines, with no line. NULL if it does not. */
const struct frame *code_frames_method(struct context *context, const struct dump *dump, uint64_t number);
