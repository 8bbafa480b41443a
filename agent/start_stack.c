/* The kernel's copy of a stack ends at the first page that was never used. HotSpot's Threads::create_vm, under which
 * all of start-up runs, has such a page in its frame. Reading it once maps it. */
#include "agent/start_stack.h"

#include <pthread.h>
#include <stdint.h>

enum { PAGE = 4096, FARTHEST = 16 * PAGE };

__attribute__((no_sanitize("address"))) void start_stack_touch(void) {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes))
        return;
    void *low = NULL;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    for (uintptr_t at = here; at - (uintptr_t)low < size && at < here + FARTHEST; at += PAGE)
        (void)*(const volatile char *)at;
}
