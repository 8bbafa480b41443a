/* The frames at an address in generated code: the compiled method, then those inlined into it there. */
#pragma once

#include "profile/symbols/dump_index.h"

/* The result lasts as long as the store. */
struct frame_list code_frames_at(struct store *store, struct dump_code *code, uint64_t offset);

/* Makes a frame from the sidecar's numbers. False if it does not define the method. */
bool code_frames_stored(struct store *store, struct dump_index *dump, const struct sidecar_frame *stored,
                        struct frame *frame);
