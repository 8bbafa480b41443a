/* What the kernel knows of a thread of this process. Nothing here calls the JVM. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether /proc shows this process, and counts the time that its threads wait for a CPU. */
bool task_has_queue_times(void);

/* Sets the nanoseconds that it has waited for a CPU, less any wait that is under way. False if that cannot be read. */
bool task_read_queue_time(uint32_t tid, uint64_t *time);

/* Whether it runs or is ready to. True if that cannot be read. */
bool task_is_runnable(uint32_t tid);
