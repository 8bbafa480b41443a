/* Reads what /proc tells of other processes. For the tool alone. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

/* Replaces the buffer's contents with those of /proc/PID/NAME. */
bool procfs_read(pid_t pid, const char *name, struct buffer *out, struct error *error);

/* In the text of a status file: what follows "KEY:" and its blanks, or "". */
const char *procfs_field(const char *status, const char *key);

/* The nth number of that field, from 1, or the last if there are fewer; 0 if there is none. */
long procfs_number(const char *status, const char *key, int n);

/* The id that a process or thread has in its own pid namespace, or 0 if it has gone. */
uint32_t procfs_own_id(pid_t id);

/* Appends a line "HOST_TID OWN_TID" for each of the process's threads. */
void procfs_append_thread_ids(pid_t pid, struct buffer *pairs);

/* What the stat file says of a process's life. */
struct procfs_life {
    char state;          /* as ps shows it; 'Z' from the moment that it begins to exit, and if it has gone */
    uint64_t start_time; /* in ticks since boot; it tells apart the processes that had this pid */
};

struct procfs_life procfs_life(pid_t pid);

/* A field of a status file that is a set of signals or capabilities. */
uint64_t procfs_mask(const char *status, const char *key);

/* A line of a maps file. */
struct procfs_mapping {
    uint64_t start, end, offset, inode;
    bool is_executable;
    const char *path; /* as the kernel shows it, with any " (deleted)"; not terminated */
    size_t path_length;
};

/* Finds the next mapping whose path holds `part`, and moves `*maps` past it. False if there is none. */
bool procfs_next_mapping(const char **maps, const char *part, struct procfs_mapping *mapping);
