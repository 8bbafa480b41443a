/* Lists the entries of the sidecar's records of samples and pauses. */
#pragma once

#include <stdio.h>

#include "format/sidecar_reader.h"

/* Prints them if `out` is set; any other record has none. Returns a fault, or NULL. */
const char *listing_samples_walk(FILE *out, const struct sidecar_record *record);
