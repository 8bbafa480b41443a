/* Reads the counters that HotSpot publishes in /tmp/hsperfdata_USER/PID. */
#pragma once

#include "base/cursor.h"

/* The value of a counter that is a string, which points into the file; NULL if there is none. */
const char *counters_find_text(struct cursor file, const char *name);

/* Where a number is kept, which the JVM goes on changing; or NULL. */
const volatile uint64_t *counters_find_number(struct cursor file, const char *name);
