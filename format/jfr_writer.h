/* Writes a JFR file from events in the order of their times. It never seeks, and holds one chunk in memory. */
#pragma once

#include <stdio.h>

#include "base/clock.h"
#include "base/error.h"
#include "format/jfr_constants.h"

/* What one of a wall clock event's `samples` stands for. */
#define JFR_WALL_INTERVAL MILLISECOND

struct jfr_event {
    uint64_t ticks;  /* nanoseconds since the file's start */
    uint64_t amount; /* its nanoseconds or bytes, if the type has any */
    enum jfr_type type;
    uint32_t thread, stack;
    union {
        enum jfr_thread_state state; /* of a sample of the CPU or the wall clock */
        uint32_t class;              /* of a lock or an object */
        uint32_t name;               /* of a pause: a symbol */
    };
};

struct jfr_writer {
    FILE *out;
    struct jfr_constants *constants;
    uint64_t start_ns;
    size_t chunk_limit;
    uint64_t chunk_start, end;   /* in ticks */
    VECTOR(uint64_t) wall_rests; /* by thread: the nanoseconds that no `samples` has counted yet */
    struct buffer metadata, chunk, event;
};

/* The start is since 1970. A chunk ends once its events and constants have `chunk_limit` bytes. */
void jfr_writer_init(struct jfr_writer *writer, FILE *out, struct jfr_constants *constants, uint64_t start_ns,
                     size_t chunk_limit);
void jfr_writer_deinit(struct jfr_writer *writer);

/* Says how the events of a type were recorded. */
void jfr_writer_add_setting(struct jfr_writer *writer, enum jfr_type type, const char *name, const char *value);

bool jfr_writer_add(struct jfr_writer *writer, const struct jfr_event *event, struct error *error);
bool jfr_writer_finish(struct jfr_writer *writer, struct error *error);
