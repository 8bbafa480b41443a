/* Lists and validates the records of a jitdump or a sidecar. */
#pragma once

#include <stdio.h>

#include "format/records.h"

/* Prints a line per record to `out`, and counts them. With a NULL `out` it checks instead that each record is where
 * perf needs it. Returns RECORD_END, or sets the error. */
enum record_status listing_write(FILE *out, const char *path, struct cursor file, uint64_t *count, struct error *error);
