/* A profile for "go tool pprof", Pyroscope and Parca. */
#pragma once

#include <stdio.h>

#include "report/tally.h"

bool pprof_write(FILE *out, struct profile *profile, const struct report_options *options, struct error *error);
