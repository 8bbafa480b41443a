/* Turns HotSpot's record of a compiled method's scopes into source lines. */
#pragma once

#include "agent/methods.h"

struct lines_frame {
    struct method *method; /* NULL if it could not be looked up */
    struct source_position position;
};

/* Holds scratch memory between calls. */
struct lines_writer {
    struct buffer frames; /* struct lines_frame, outermost first */
};

struct compiled_code {
    uint64_t start, size;
    uint64_t date;
    const void *compile_info; /* as CompiledMethodLoad gives it; may be NULL */
};

void lines_writer_deinit(struct lines_writer *writer);

/* Appends the code's debug-info record, if any line is known. The methods join the cache's current batch. */
void lines_write(struct lines_writer *writer, struct method_cache *methods, const struct compiled_code *code,
                 struct buffer *dump);
