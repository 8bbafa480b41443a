/* Describes what is already running when perf starts: threads' names, and executable mappings.
 *
 * perf can do that itself, but 6.1 fails if a thread ends meanwhile, and it leaves out paths that are not ASCII. */
#pragma once

#include "capture/perf/held_files.h"

/* For one process, or with 0 for all. It holds their files unless `held` is NULL, and appends their records
 * unless `event` is. */
void snapshot_take(pid_t pid, struct held_files *held, const struct perf_event *event, struct buffer *records);
