/* Turns HotSpot's record of a compiled method's scopes into source lines and inlined frames. */
#pragma once

#include "agent/code/definitions.h"

/* Its buffers keep their memory between calls. */
struct lines_writer {
    struct method_cache *methods;
    struct definitions *definitions;
    struct buffer rows;    /* the debug-info record, not yet dated; empty if no line is known */
    struct buffer inlines; /* the ranges of the inlines record; empty if the rows say it all */
    struct buffer levels;
};

struct compiled_code {
    uint64_t start, size;
    const void *compile_info; /* as CompiledMethodLoad gives it; may be NULL */
};

void lines_writer_init(struct lines_writer *writer, struct method_cache *methods, struct definitions *definitions);
void lines_writer_deinit(struct lines_writer *writer);

/* Replaces the rows and the inlines with the code's. The methods join the cache's current batch. */
void lines_write(struct lines_writer *writer, const struct compiled_code *code);
