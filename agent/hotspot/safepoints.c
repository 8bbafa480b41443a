/* It is among the counters that jstat reads, which stay mapped to the end of the process. Its unit is a tick of
 * the JVM's clock, which on Linux is a nanosecond. */
#include "agent/hotspot/safepoints.h"

#include "format/counters.h"

const volatile uint64_t *safepoints_find_time(const struct vm *vm) {
    struct vm_field start = vm_find_field(vm, "PerfMemory", "_start");
    struct vm_field top = vm_find_field(vm, "PerfMemory", "_top");
    if (!start.size || !top.size || !vm_read(0, start))
        return NULL;
    struct cursor counters =
        cursor_over((const void *)vm_read(0, start), (size_t)(vm_read(0, top) - vm_read(0, start)));
    return counters_find_number(counters, "sun.rt.safepointTime");
}
