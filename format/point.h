/* A place in a Java program at which the agent acts: "enter:Bench.measure@3". */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum point_kind {
    POINT_NONE,
    POINT_ENTER,
    POINT_EXIT,
    POINT_LINE,
    POINT_STEP, /* in a method */
    POINT_THROW,
    POINT_CATCH,
    POINT_READ,
    POINT_WRITE,
    POINT_LOAD,
    POINT_PREPARE,
};

enum point_action { POINT_START, POINT_STOP, POINT_HOLD, POINT_ACTION_COUNT };

/* A zeroed struct is no point. */
struct point {
    enum point_kind kind;
    char *text;    /* as it was given */
    char *pattern; /* with '.' for '/' */
    uint32_t line;
    uint64_t first; /* it acts from this time on, counting from 1 */
};

bool point_init(struct point *point, const char *text, struct error *error);
void point_deinit(struct point *point);

/* Checks a METHOD or CLASS.FIELD pattern, and turns its '/' into '.' in place. */
bool point_clean_member_pattern(char *pattern, struct error *error);

static inline bool point_is_in_method(const struct point *point) {
    return point->kind >= POINT_ENTER && point->kind <= POINT_STEP;
}

static inline bool point_is_field(const struct point *point) {
    return point->kind == POINT_READ || point->kind == POINT_WRITE;
}
