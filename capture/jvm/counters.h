/* Reads the counters that HotSpot publishes in /tmp/hsperfdata_USER/PID. */
#pragma once

#include "base/cursor.h"

/* The value of a counter that is a string, which points into the file; NULL if there is none. */
const char *counters_find_text(struct cursor file, const char *name);
