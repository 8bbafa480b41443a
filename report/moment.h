/* One end of a time range, as it was typed: an offset, a time of day, or a date. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Later forms say more. */
enum moment_form {
    MOMENT_OPEN, /* left out */
    MOMENT_AFTER_START,
    MOMENT_BEFORE_END,
    MOMENT_TIME_OF_DAY,
    MOMENT_DATED,
};

struct moment {
    enum moment_form form;
    uint64_t nanoseconds; /* the offset, or the fraction of the second */
    struct tm fields;     /* from the year to the second, as far as the form has them */
    bool has_zone;        /* else it is local time */
    int zone;             /* seconds east of UTC */
};

/* False unless the whole text is one moment. Blanks around it and letter case do not matter. */
bool moment_parse(struct moment *moment, const char *text);

/* Moves past the digits after a decimal mark, and returns them in billionths. */
uint64_t moment_take_fraction(const char **at);

static inline bool moment_is_on_clock(const struct moment *moment) {
    return moment->form == MOMENT_TIME_OF_DAY || moment->form == MOMENT_DATED;
}
