/* A result file that appears whole or not at all, even if the tool is interrupted. For the tool alone. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* A zeroed struct may be given to output_deinit. */
struct output {
    FILE *stream;
    char *path;
    char *temporary; /* NULL for standard output, a device or a FIFO, which are written directly */
};

/* "-" is standard output. */
bool output_init(struct output *output, const char *path, struct error *error);

/* Puts the file in place, if every write worked. */
bool output_commit(struct output *output, struct error *error);

/* All three steps, for bytes that are at hand. */
bool output_save(const char *path, const void *data, size_t size, struct error *error);

/* Removes the file unless it was committed. */
void output_deinit(struct output *output);

/* A file with no name, in TMPDIR, for what does not fit in memory; or -1. */
int output_open_scratch(struct error *error);

/* Removes every file that is not committed yet. For a signal handler that ends the tool. */
void output_remove_unfinished(void);
