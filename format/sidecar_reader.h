/* Decodes a sidecar's records. All pointers lead into the file's bytes. */
#pragma once

#include "format/compiler.h"
#include "format/records.h"
#include "format/sidecar.h"

extern const struct record_format sidecar_format;

enum { SIDECAR_MAX_NUMBERS = 4, SIDECAR_MAX_TEXTS = 2 };

/* Every payload is some numbers, then some strings, then a rest that depends on the kind of record. */
struct sidecar_record {
    struct record common;
    const struct sidecar_layout *layout; /* NULL for an unknown id */
    uint64_t numbers[SIDECAR_MAX_NUMBERS];
    const char *texts[SIDECAR_MAX_TEXTS];
    struct cursor rest;
};

struct sidecar_layout {
    const char *name;
    const char *numbers[SIDECAR_MAX_NUMBERS], *texts[SIDECAR_MAX_TEXTS]; /* the fields' names */
};

struct sidecar_frame {
    uint64_t method;
    uint64_t file; /* 0 for the class's own; else the offset of a path in the rest of its record, plus 1 */
    uint32_t line;
};

/* Steps through the ranges of an inlines record. */
struct sidecar_scope {
    struct cursor rest;
    uint64_t start; /* of the current range, from the start of the code */
    size_t depth;
    size_t kept;                                           /* how many outer frames are those of the range before */
    struct sidecar_frame frames[SIDECAR_MAX_INLINE_DEPTH]; /* outermost first */
};

bool sidecar_reader_init(struct record_reader *reader, struct sidecar_state *state, const char *path,
                         struct cursor file, struct error *error);
enum record_status sidecar_next(struct record_reader *reader, struct sidecar_record *record, struct error *error);

static inline void sidecar_scope_init(struct sidecar_scope *scope, struct cursor ranges) {
    scope->rest = ranges;
    scope->start = scope->depth = 0;
}

/* False at the end; `rest.overrun` then tells whether the record is damaged. */
bool sidecar_next_scope(struct sidecar_scope *scope);

/* An entry of a methods record. The addresses are in the JVM's memory. */
struct sidecar_method {
    uint64_t number, address, bytecodes, size;
    struct cursor lines;
};

bool sidecar_next_method(struct cursor *rest, struct sidecar_method *method);

/* Sets the bytecode index at which the next line starts, and the frame's line and file. */
bool sidecar_next_line(struct cursor *lines, uint64_t *start, struct sidecar_frame *frame);

/* An entry of a stacks record: the stack with this number is the shorter one and a frame. False at the end; `overrun`
 * then tells whether the record is damaged. */
bool sidecar_next_stack(struct cursor *rest, uint64_t number, uint64_t *shorter, struct sidecar_frame *frame);

/* An entry of a compilers record. False at the end; `overrun` then tells whether the record is damaged. */
bool sidecar_next_compiler(struct cursor *rest, uint64_t *index, enum compiler *compiler);

/* The rule that the rows of a frames record give for this offset in the code. It may be one from a later release. */
enum sidecar_rule sidecar_rule_at(struct cursor rows, uint64_t offset, uint32_t *size);
