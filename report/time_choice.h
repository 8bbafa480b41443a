/* The times that --time chooses. docs/commands.md has its forms. */
#pragma once

#include "base/memory.h"
#include "profile/profile.h"
#include "report/moment.h"

/* A zeroed struct chooses all times. */
struct time_choice {
    VECTOR(struct period) periods; /* on the recording's clock */
    struct moment model;           /* an end as it was typed; MOMENT_OPEN for perf's own forms */
};

/* Finds the faults that need no recording to be seen. */
bool time_choice_check(const char *text, struct error *error);

/* Call deinit after a failure too. */
bool time_choice_init(struct time_choice *choice, const char *text, const struct profile_outline *outline,
                      struct error *error);
void time_choice_deinit(struct time_choice *choice);

/* For struct wanted_time: from the first time that the text chooses to the last. */
struct period time_choice_extent(const void *text, const struct profile_outline *outline);

bool time_choice_holds(const struct time_choice *choice, uint64_t time);

/* Whether the recording has samples, and all that was chosen lies before its first or after its last. */
bool time_choice_misses(const struct time_choice *choice, const struct profile_outline *outline);

/* Appends a range that --time would take for the whole recording, in the form that was used. */
void time_choice_append_whole(struct buffer *out, const struct time_choice *choice,
                              const struct profile_outline *outline);
