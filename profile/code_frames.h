/* The frames at an address in generated code: the compiled method, then those inlined into it there. */
#pragma once

#include "profile/dump.h"

struct frame_list {
    const struct frame *items; /* outermost first */
    size_t count;
};

/* The result lasts as long as the context. */
struct frame_list code_frames_at(struct context *context, struct dump_code *code, uint64_t offset);

/* Makes a frame from the sidecar's numbers. False if it does not define the method. */
bool code_frames_stored(struct context *context, const struct dump *dump, const struct sidecar_frame *stored,
                        struct frame *frame);
