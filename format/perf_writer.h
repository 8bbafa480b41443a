/* Writes a recording with the events and features of another. Errors show on the stream. */
#pragma once

#include <stdio.h>

#include "format/perf_records.h"

struct perf_writer {
    FILE *out;
    const struct perf_file *source;
    bool is_pipe;
    struct perf_file_header header;
    struct buffer pending;
};

/* The pipe format is for a stream that cannot seek. Events that had copies of the user stack no longer announce
 * those and their registers, but user frames in their call chains. */
void perf_writer_init(struct perf_writer *writer, FILE *out, bool is_pipe, const struct perf_file *source);
void perf_writer_finish(struct perf_writer *writer);

/* Copies a record, unless the header that was written replaces it. */
void perf_writer_copy(struct perf_writer *writer, const struct perf_record *record);

/* Append the body to `pending` between these two calls. It must be a multiple of 8 bytes, and fit a record. */
size_t perf_writer_begin(struct perf_writer *writer, uint32_t type, uint16_t misc);
void perf_writer_end(struct perf_writer *writer, size_t offset);

void perf_writer_add_mapping(struct perf_writer *writer, const struct perf_mapping *mapping, uint64_t time);
void perf_writer_add_name(struct perf_writer *writer, const struct perf_task *task, uint64_t time);
