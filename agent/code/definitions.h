/* Gives classes and methods their numbers in the sidecar, and defines each when it is first used. Each is for one
 * thread at a time, but several may share a series of numbers. */
#pragma once

#include <stdatomic.h>

#include "agent/code/methods.h"

struct definitions {
    atomic_uint *last_number;
    struct buffer records;
    uint32_t last_lost; /* numbers up to this may never have reached the file */
    uint32_t unknown;   /* the number that stands for a method with no name */
};

void definitions_deinit(struct definitions *definitions);

/* Defines a class, and sets its number. */
void definitions_add_class(struct definitions *definitions, struct method_class *class);

/* Defines a method, and its class if need be, and returns its number. */
uint32_t definitions_add(struct definitions *definitions, struct method_class *owner, const char *name,
                         const char *descriptor);

static inline uint32_t definitions_number(struct definitions *definitions, struct method *method) {
    if (method->number <= definitions->last_lost)
        method->number = definitions_add(definitions, method->owner, method->name, method_descriptor(method));
    return method->number;
}

/* The number of "[unknown].method()". */
uint32_t definitions_number_unknown(struct definitions *definitions);

/* The records that must be written before any that uses the numbers. */
static inline const struct buffer *definitions_pending(const struct definitions *definitions) {
    return &definitions->records;
}

/* Everything is defined anew when it is next used. */
static inline void definitions_forget(struct definitions *definitions) {
    definitions->last_lost = *definitions->last_number;
}

/* Drops the pending records. If there were any and they were not written, everything is defined anew when it is next
 * used. */
void definitions_settle(struct definitions *definitions, bool is_written);
