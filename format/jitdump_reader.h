/* Decodes the records of a jitdump from any runtime. All pointers lead into the file's bytes. */
#pragma once

#include "format/records.h"

extern const struct record_format jitdump_format;

/* The rows of a debug-info record that are still to be read. */
struct jitdump_rows {
    struct cursor bytes;
    uint64_t left;
    const char *file; /* of the row read last */
};

struct jitdump_line {
    uint64_t address;
    uint32_t line;
    const char *file;
};

struct jitdump_record {
    struct record common;
    union {
        struct {
            struct jitdump_load fields;
            const char *name;
            const uint8_t *code;
        } load;
        struct jitdump_move move;
        struct {
            uint64_t code_addr;
            struct jitdump_rows rows;
        } debug;
        struct {
            struct jitdump_unwinding_info fields;
            const uint8_t *data;
        } unwinding;
    };
};

/* A record with an unknown id is returned with its common fields alone. Rows are not checked until they are read. */
enum record_status jitdump_next(struct record_reader *reader, struct jitdump_record *record, struct error *error);

/* False at the end; `bytes.overrun` then tells whether the record held fewer rows than it claimed. */
bool jitdump_next_row(struct jitdump_rows *rows, struct jitdump_line *line);
