/* Reads the starts of a thread's files in /proc. */
#include "agent/sampling/task.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/descriptor.h"

enum { LONGEST_PATH = 48, LONGEST_TEXT = 80, MOST_KEPT_FILES = 256, LIMIT_PER_KEPT_FILE = 64 };

unsigned task_count_spare_files(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t share = limit.rlim_cur / LIMIT_PER_KEPT_FILE;
    return share < MOST_KEPT_FILES ? (unsigned)share : MOST_KEPT_FILES;
}

void task_close_files(struct task *task) {
    for (size_t i = 0; i < TASK_FILE_COUNT; i++) {
        if (!task->files[i])
            continue;
        close(task->files[i]);
        task->files[i] = 0;
        (*task->spare_files)++;
    }
}

static int open_file(uint32_t tid, enum task_file file) {
    char path[LONGEST_PATH];
    snprintf(path, sizeof path, "/proc/self/task/%" PRIu32 "/%s", tid, file == TASK_STAT ? "stat" : "schedstat");
    return descriptor_open(path, O_RDONLY, 0);
}

/* The text is empty after a failure. */
static void read_text(struct task *task, enum task_file file, char text[LONGEST_TEXT]) {
    int fd = task->files[file] ? task->files[file] : open_file(task->tid, file);
    ssize_t size = fd < 0 ? -1 : pread(fd, text, LONGEST_TEXT - 1, 0);
    text[size < 0 ? 0 : size] = 0;
    if (fd < 0 || task->files[file])
        return;
    if (task->spare_files && *task->spare_files) {
        (*task->spare_files)--;
        task->files[file] = fd;
    } else {
        close(fd);
    }
}

/* A kernel that does not count them has no such file, or gives "0 0 0". */
bool task_has_queue_times(void) {
    char text[LONGEST_TEXT] = {0};
    if (readlink("/proc/self", text, sizeof text - 1) < 0 || strtol(text, NULL, 10) != getpid())
        return false;
    read_text(&(struct task){.tid = (uint32_t)getpid()}, TASK_SCHEDSTAT, text);
    return *text && strcmp(text, "0 0 0\n") != 0;
}

void task_read_queue_time(struct task *task, uint64_t *time) {
    char text[LONGEST_TEXT];
    read_text(task, TASK_SCHEDSTAT, text);
    const char *second = strchr(text, ' ');
    if (second)
        *time = strtoull(second, NULL, 10);
}

/* The state follows the name, which is in parentheses and may hold any. Only numbers come after it. */
bool task_is_runnable(struct task *task) {
    char text[LONGEST_TEXT];
    read_text(task, TASK_STAT, text);
    const char *name_end = strrchr(text, ')');
    return !name_end || !name_end[1] || name_end[2] == 'R';
}
