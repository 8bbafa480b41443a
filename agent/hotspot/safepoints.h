/* HotSpot's own count of the time for which it has stopped all threads, for whatever reason. */
#pragma once

#include "agent/hotspot/vm.h"

/* Where the JVM keeps it, in nanoseconds, which it adds when a safepoint ends. NULL if it does not, as with
 * -XX:-UsePerfData. The JVM must be up. */
const volatile uint64_t *safepoints_find_time(const struct vm *vm);
