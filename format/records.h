/* The framing of a jitdump: a header, then records that open with an id, a size and a timestamp. */
#pragma once

#include <stddef.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"
#include "jitdump.h"

struct record {
    uint64_t offset; /* in the file */
    uint32_t id;
    uint64_t timestamp;
    struct cursor payload;
};

enum record_status {
    RECORD_FOUND,
    RECORD_END,
    RECORD_CUT,     /* the file ends inside a record: its writer is at work, or was killed */
    RECORD_DAMAGED, /* the record's size or contents are impossible */
};

/* Borrows the file's name and bytes. */
struct record_reader {
    const char *path;
    const uint8_t *file;
    struct cursor rest;
    struct jitdump_header header;
    struct cursor header_extension; /* what the header holds past the common fields */
};

struct record_format {
    const char *name;
    uint32_t magic, newest_version;
};

bool record_reader_init(struct record_reader *reader, const struct record_format *format, const char *path,
                        struct cursor file, struct error *error);

/* Sets the error, with the file's name and the offset, for RECORD_CUT and RECORD_DAMAGED. */
enum record_status record_next(struct record_reader *reader, struct record *record, struct error *error);

/* Sets the error to a fault in this record, and returns RECORD_DAMAGED. */
enum record_status record_damaged(const struct record_reader *reader, const struct record *record, const char *fault,
                                  struct error *error);

/* Opens a record, and returns the offset to give to record_end. */
static inline size_t record_begin(struct buffer *out, uint32_t id, uint64_t timestamp) {
    size_t offset = out->size;
    buffer_append(out, &(struct jitdump_prefix){id, 0, timestamp}, sizeof(struct jitdump_prefix));
    return offset;
}

/* Sets the record's size. `trailing` counts bytes that the caller writes from elsewhere, directly after the buffer. */
static inline void record_end(struct buffer *out, size_t offset, size_t trailing) {
    uint32_t size = (uint32_t)(out->size - offset + trailing);
    buffer_patch(out, offset + offsetof(struct jitdump_prefix, total_size), &size, sizeof size);
}
