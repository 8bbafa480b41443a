/* The entries of the sidecar's renames record. docs/formats.md describes them. */
#pragma once

#include "base/map.h"
#include "format/records.h"

struct rename {
    uint64_t time;
    uint32_t tid;
    bool is_by_itself;
    const char *name; /* NULL if it is not known from then on */
};

/* Builds one record. A zeroed struct has none. */
struct renames_writer {
    struct buffer record; /* whole after each addition */
    struct map names;     /* by hash, to where the name is in the record */
    uint64_t last_time;
};

void renames_writer_deinit(struct renames_writer *writer);

/* In the order of time. */
void renames_writer_add(struct renames_writer *writer, const struct rename *rename);

struct renames_reader {
    struct cursor payload, rest;
    uint64_t time;
};

static inline struct renames_reader renames_reader_over(const struct record *record) {
    return (struct renames_reader){record->payload, record->payload, record->timestamp};
}

/* False at the end; `rest.overrun` then tells whether the record is damaged. The name points into the record. */
bool renames_reader_next(struct renames_reader *reader, struct rename *rename);
