/* Splits a run of perf.data's bytes into records, and unpacks those that "perf record -z" compressed. */
#pragma once

#include <zstd.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "format/perf_wire.h"
#include "format/records.h"

struct perf_record {
    struct perf_event_header header;
    struct cursor body;     /* after the header; valid until the next record */
    struct cursor trailing; /* data that follows some records, outside their size */
};

struct perf_stream {
    const char *path;
    const uint8_t *file; /* for offsets in messages */
    struct cursor rest;
    ZSTD_DStream *zstd;
    ZSTD_inBuffer packed;
    bool zstd_may_hold_more;
    struct buffer unpacked;
    size_t unpacked_used;
};

/* Borrows the path and the bytes. */
void perf_stream_init(struct perf_stream *stream, const char *path, const uint8_t *file, struct cursor records);
void perf_stream_deinit(struct perf_stream *stream);

/* Sets the error for RECORD_CUT and RECORD_DAMAGED. */
enum record_status perf_stream_next(struct perf_stream *stream, struct perf_record *record, struct error *error);
