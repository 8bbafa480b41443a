/* What the kernel knows of a thread of this process. Nothing here calls the JVM. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum task_file { TASK_SCHEDSTAT, TASK_STAT, TASK_FILE_COUNT };

/* A thread's files in /proc. To open one costs several times as much as to read it, so some are kept open. */
struct task {
    uint32_t tid;
    int files[TASK_FILE_COUNT]; /* 0 if it is not kept */
    unsigned *spare_files;      /* how many more may be, of all threads together; NULL for none */
};

/* A share of the limit on descriptors that the program will not miss. */
unsigned task_count_spare_files(void);

/* Closes those that are kept. The task can still be used. */
void task_close_files(struct task *task);

/* Whether /proc shows this process, and counts the time that its threads wait for a CPU. */
bool task_has_queue_times(void);

/* Sets the nanoseconds that it has waited for a CPU, less any wait that is under way, unless that cannot be read. */
void task_read_queue_time(struct task *task, uint64_t *time);

/* Whether it runs or is ready to. True if that cannot be read. */
bool task_is_runnable(struct task *task);
