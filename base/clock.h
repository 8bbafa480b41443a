/* The monotonic clock, which outside a time namespace is also that of "perf record -k1". */
#pragma once

#include <stdint.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

static inline uint64_t clock_nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* In nanoseconds. */
static inline uint64_t clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return clock_nanoseconds(now);
}

/* The nanoseconds until a time by clock_now; 0 if it has passed. */
static inline uint64_t clock_left(uint64_t deadline) {
    uint64_t now = clock_now();
    return deadline > now ? deadline - now : 0;
}

/* The nanoseconds since 1970. */
static inline uint64_t clock_wall(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return clock_nanoseconds(now);
}

/* The CPU time of the calling thread, in nanoseconds. */
static inline uint64_t clock_own_cpu(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return clock_nanoseconds(used);
}

/* The same for any thread of this process; UINT64_MAX if it has ended. */
uint64_t clock_thread_cpu(uint32_t tid);

/* The nanoseconds by which this process's monotonic clock is ahead of the kernel's, which dates perf's samples. It is 0
 * outside a time namespace. It reads /proc, so keep the result. */
int64_t clock_namespace_offset(void);

/* The time as perf would date it. It reads /proc. */
static inline uint64_t clock_kernel_now(void) {
    return clock_now() - (uint64_t)clock_namespace_offset();
}

static inline struct timespec clock_timespec(uint64_t nanoseconds) {
    return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}
