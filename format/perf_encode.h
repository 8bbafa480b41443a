/* Encodes perf's records. Those that are no samples end in the fields that `event`, the recording's first, asks for. */
#pragma once

#include "format/perf_records.h"

/* Append the body between these two calls. It must fit a record, and be a multiple of 8 bytes for stock perf. */
size_t perf_encode_begin(struct buffer *out, uint32_t type, uint16_t misc);
void perf_encode_end(struct buffer *out, size_t offset);

/* Pads with zeros to a multiple of 8 bytes from the offset. */
void perf_encode_pad(struct buffer *out, size_t offset);

void perf_encode_copy(struct buffer *out, const struct perf_record *record);

/* An executable mapping, which states its build id if it has one, and otherwise its inode. */
void perf_encode_mapping(struct buffer *out, const struct perf_event *event, const struct perf_mapping *mapping,
                         uint64_t time);
void perf_encode_name(struct buffer *out, const struct perf_event *event, const struct perf_task *task, uint64_t time);

/* The name of a program that starts. */
void perf_encode_exec(struct buffer *out, const struct perf_event *event, const struct perf_task *task, uint64_t time);

/* The sample with another address and call chain, and without a copy of the stack. The chain is cut to fit. */
void perf_encode_with_chain(struct buffer *out, const struct perf_record *record, const struct perf_sample *sample,
                            uint64_t ip, const uint64_t *chain, size_t depth);

/* The sample without the part of its stack copy that the kernel did not fill, which holds older records' bytes. */
void perf_encode_trimmed(struct buffer *out, const struct perf_record *record, const struct perf_sample *sample);

/* An entry of the build-id feature. */
void perf_encode_build_id(struct buffer *out, const char *path, const struct build_id *id, bool is_in_kernel);

/* Opens a recording in the pipe format, with this one event. Features follow, and then all other records. */
void perf_encode_pipe_header(struct buffer *out, const struct perf_event *event);
void perf_encode_text_feature(struct buffer *out, enum perf_feature feature, const char *text);

/* One moment, in nanoseconds since 1970 and on the monotonic clock. */
void perf_encode_clock_feature(struct buffer *out, uint64_t wall_time, uint64_t monotonic_time);

/* Marks the recording as one that "perf-jvm record" has yet to finish. */
void perf_encode_spool_feature(struct buffer *out);
