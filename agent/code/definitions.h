/* Gives classes and methods their numbers in the sidecar, and defines each when it is first used. Not thread-safe. */
#pragma once

#include "agent/code/methods.h"

struct definitions {
    struct buffer records; /* to be written before any record that uses the numbers */
    uint32_t last_number;
    uint32_t last_lost; /* numbers up to this may never have reached the file */
};

uint32_t definitions_add_method(struct definitions *definitions, struct method *method);

static inline uint32_t definitions_number(struct definitions *definitions, struct method *method) {
    return method->number > definitions->last_lost ? method->number : definitions_add_method(definitions, method);
}

/* After a failed write: everything is defined anew when it is next used. */
static inline void definitions_forget(struct definitions *definitions) {
    definitions->last_lost = definitions->last_number;
}
