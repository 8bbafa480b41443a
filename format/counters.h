/* Reads the counters that HotSpot publishes in /tmp/hsperfdata_USER/PID. */
#pragma once

#include "base/cursor.h"

/* The value of a counter that is a string, which points into the file; NULL if there is none. */
const char *counters_find_text(struct cursor file, const char *name);

/* Where a number is kept, which the JVM goes on changing; or NULL. */
const volatile uint64_t *counters_find_number(struct cursor file, const char *name);

enum { HEAP_COUNTERS_SPACES = 4 };

/* The counters of the Java heap. One that this JVM lacks is NULL. */
struct heap_counters {
    const volatile uint64_t *old_most;
    const volatile uint64_t *eden_capacity; /* only where the generations have fixed limits, as with Serial */
    const volatile uint64_t *used[HEAP_COUNTERS_SPACES]; /* eden, the two survivor spaces, and the old generation */
};

void heap_counters_init(struct heap_counters *counters, struct cursor file);

/* The bytes that objects can take, or 0 if that is not known; and those that they took when the JVM last looked. */
uint64_t heap_counters_size(const struct heap_counters *counters);
uint64_t heap_counters_used(const struct heap_counters *counters);
