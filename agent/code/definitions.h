/* Gives classes and methods their numbers in the sidecar, and defines each when it is first used. Not thread-safe. */
#pragma once

#include "agent/code/methods.h"

struct definitions {
    struct buffer records;
    uint32_t last_number;
    uint32_t last_lost; /* numbers up to this may never have reached the file */
};

void definitions_deinit(struct definitions *definitions);

uint32_t definitions_add_method(struct definitions *definitions, struct method *method);

static inline uint32_t definitions_number(struct definitions *definitions, struct method *method) {
    if (method->number > definitions->last_lost)
        return method->number;
    return definitions_add_method(definitions, method);
}

/* The records that must be written before any that uses the numbers. */
static inline const struct buffer *definitions_pending(const struct definitions *definitions) {
    return &definitions->records;
}

/* Drops the pending records. If they were not written, everything is defined anew when it is next used. */
static inline void definitions_settle(struct definitions *definitions, bool is_written) {
    buffer_clear(&definitions->records);
    if (!is_written)
        definitions->last_lost = definitions->last_number;
}
