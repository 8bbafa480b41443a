/* A flame graph as one HTML page that needs no network. */
#pragma once

#include <stdio.h>

#include "report/tally.h"

/* `base` is a profile to compare with, or NULL. --pid and --time are for the profile alone. */
bool flame_write(FILE *out, struct profile *profile, struct profile *base, const struct report_options *options,
                 struct error *error);
