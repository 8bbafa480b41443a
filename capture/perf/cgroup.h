/* Finds the control group by which perf can limit itself to one process and its neighbours. */
#pragma once

#include <sys/types.h>

/* Opens the folder of the process's group. -1 if it is in the root group, or no mount shows its group. */
int cgroup_open(pid_t pid);

/* For the tests. From the texts of /proc/PID/cgroup and of a mountinfo file, makes the path at which one of those
 * mounts shows the group. NULL if none does; otherwise the caller frees it. */
char *cgroup_find_path(const char *groups, const char *mounts);
