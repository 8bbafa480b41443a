/* A profile for JDK Mission Control, IntelliJ and the JDK's "jfr". */
#pragma once

#include <stdio.h>

#include "report/tally.h"

/* Without an event in the options it writes all that JFR has a type for, and the collector's pauses. A new chunk begins
 * after `chunk_size` bytes. */
bool jfr_write(FILE *out, struct profile *profile, const struct report_options *options, size_t chunk_size,
               struct error *error);
