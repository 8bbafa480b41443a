/* Page faults and TLB misses are a quarter of the time that a small profile takes, and more in a virtual machine. */
#include "base/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, SPARE = 32 << 20, SMALLEST_MAPPED = 4 << 20 };

void heap_prefer_huge_pages(void) {
#ifdef __GLIBC__
    mallopt(M_TOP_PAD, SPARE);
    mallopt(M_MMAP_THRESHOLD, SMALLEST_MAPPED);
    char *start = sbrk(0);
    void *volatile grower = malloc(HUGE_PAGE);
    free(grower);
    char *end = sbrk(0);
    start += -(uintptr_t)start % HUGE_PAGE;
    if (start < end)
        madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
#endif
}
