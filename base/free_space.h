/* How much may be written to a file system while leaving room for others. Allocates nothing. */
#pragma once

#include <stdint.h>

struct free_space {
    uint64_t bytes;  /* UINT64_MAX if no limit is known */
    int system_code; /* what limits it: ENOSPC for the file system, or ENOMEM for the control group */
};

/* For the file system of the open file, where the caller's own files take `own_size` already. A quarter of the file
 * system stays free, or 256 MB if that is less. If it is in memory, the limits of this process's control groups count
 * too. */
struct free_space free_space_measure(int fd, uint64_t own_size);

/* That second part alone, for the groups that `membership` lists as /proc/self/cgroup does, which are mounted under
 * `mount`. Of each limit, the files take a 16th at most. A 32nd stays free, or 32 MB if that is less. */
uint64_t free_space_in_memory(const char *membership, const char *mount, uint64_t own_size);
