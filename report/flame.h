/* A profile explorer as one HTML page that needs no network. */
#pragma once

#include <stdio.h>

#include "report/tally.h"

/* Each may be NULL. */
struct flame_options {
    const char *command;     /* that makes the page, which shows it */
    const char *source_path; /* folders and archives, joined with ':' */
    const char *output;      /* the page's path, which must not be that of a source */
};

/* `base` is a profile to compare with, or NULL. Process ids and --time are for the profile alone. */
bool flame_write(FILE *out, struct profile *profile, struct profile *base, const struct report_options *report,
                 const struct flame_options *options, struct error *error);
