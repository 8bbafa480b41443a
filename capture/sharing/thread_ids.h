/* For a JVM in another pid namespace: notes which of perf's thread ids are which of its own. /proc tells that only
 * while a thread lives, so a thread of ours looks whenever the agent writes to its sidecar, as it does for each thread
 * that starts. */
#pragma once

#include "capture/jvm/jvm.h"

struct thread_ids;

/* `sidecar` is only needed during the call. */
struct thread_ids *thread_ids_create(pid_t pid, int sidecar);
void thread_ids_destroy(struct thread_ids *ids);

/* Looks once more, and appends the lines that have not been taken yet, in the form of procfs_append_thread_ids. */
void thread_ids_take(struct thread_ids *ids, struct buffer *lines);
