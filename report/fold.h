/* Folded stacks: "frame;frame;frame count", sorted, with flamegraph.pl's suffixes. */
#pragma once

#include <stdio.h>

#include "report/tally.h"

bool fold_write(FILE *out, struct profile *profile, const struct report_options *options, struct error *error);
