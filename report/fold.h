/* Folded stacks: "frame;frame;frame count", sorted, with flamegraph.pl's suffixes. */
#pragma once

#include <stdio.h>

#include "report/tally.h"

/* With a base, which may be NULL, its count comes before the profile's. */
bool fold_write(FILE *out, struct profile *profile, struct profile *base, const struct report_options *options,
                struct error *error);
