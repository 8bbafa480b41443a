/* Turns HotSpot's record of a compiled method's scopes into source lines and inlined frames. */
#pragma once

#include "agent/code/definitions.h"

/* Its buffers keep their memory between calls. */
struct lines_writer {
    struct method_cache *methods;
    struct definitions *definitions;
    struct buffer *dump, *sidecar; /* where the records go */
    struct buffer levels;
};

struct compiled_code {
    uint64_t start, size;
    uint64_t date, index;
    const void *compile_info; /* as CompiledMethodLoad gives it; may be NULL */
};

void lines_writer_init(struct lines_writer *writer, struct method_cache *methods, struct definitions *definitions,
                       struct buffer *dump, struct buffer *sidecar);
void lines_writer_deinit(struct lines_writer *writer);

/* Appends the code's debug-info record if any line is known, and its inlines record if any method is inlined. The
 * methods join the cache's current batch. */
void lines_write(struct lines_writer *writer, const struct compiled_code *code);

/* Appends a line of the method, as the sidecar stores it. */
void lines_append_position(struct buffer *out, const struct method *method, struct source_position position);
