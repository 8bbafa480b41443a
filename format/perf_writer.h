/* Writes a recording with the events and features of another. Errors show on the stream. */
#pragma once

#include <stdio.h>

#include "format/perf_encode.h"

struct perf_writer {
    FILE *out;
    const struct perf_file *source;
    bool is_pipe;
    struct perf_file_header header;
    struct cursor features[PERF_FEATURE_COUNT]; /* `at` is NULL for those that it does not have */
    struct buffer pending;
};

/* The pipe format is for a stream that cannot seek. Events that had copies of the user stack no longer announce
 * those and their registers, but user frames in their call chains; see perf_event_is_unwound. */
void perf_writer_init(struct perf_writer *writer, FILE *out, bool is_pipe, const struct perf_file *source);

/* Not for the pipe format. It borrows the bytes. */
void perf_writer_set_feature(struct perf_writer *writer, enum perf_feature feature, struct cursor bytes);
void perf_writer_finish(struct perf_writer *writer);

/* Where to encode the next record. */
struct buffer *perf_writer_next(struct perf_writer *writer);

/* Copies a record, unless the header that was written replaces it. */
void perf_writer_copy(struct perf_writer *writer, const struct perf_record *record);
