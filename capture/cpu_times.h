/* How a process's CPU time divides between its own code and the kernel's, while it is recorded. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct cpu_ticks {
    uint64_t user, kernel;
};

/* A zeroed struct has measured nothing. */
struct cpu_times {
    bool has_begun;
    struct cpu_ticks first, last;
};

/* Call it now and then: once the process has gone, the last reading stands. */
void cpu_times_read(struct cpu_times *times, pid_t pid);

/* False if no time has been used. */
bool cpu_times_kernel_percent(const struct cpu_times *times, double *percent);
