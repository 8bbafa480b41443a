/* The files are opened each time, because a descriptor for each thread would use up the program's. */
#include "agent/sampling/task.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/descriptor.h"

enum { LONGEST_PATH = 48, LONGEST_TEXT = 80 };

/* Its start, terminated. */
static bool read_text(const char *path, char text[LONGEST_TEXT]) {
    AUTO_CLOSE int fd = descriptor_open(path, O_RDONLY, 0);
    ssize_t size = fd < 0 ? -1 : read(fd, text, LONGEST_TEXT - 1);
    text[size < 0 ? 0 : size] = 0;
    return size > 0;
}

/* A kernel that does not count them has no such file, or gives "0 0 0". */
bool task_has_queue_times(void) {
    char text[LONGEST_TEXT] = {0};
    if (readlink("/proc/self", text, sizeof text - 1) < 0 || strtol(text, NULL, 10) != getpid())
        return false;
    return read_text("/proc/self/schedstat", text) && strcmp(text, "0 0 0\n") != 0;
}

/* /proc has a folder for each thread, though it lists only those of processes. */
bool task_read_queue_time(uint32_t tid, uint64_t *time) {
    char path[LONGEST_PATH], text[LONGEST_TEXT];
    snprintf(path, sizeof path, "/proc/%" PRIu32 "/schedstat", tid);
    const char *second = read_text(path, text) ? strchr(text, ' ') : NULL;
    if (second)
        *time = strtoull(second, NULL, 10);
    return second != NULL;
}

/* The state follows the name, which is in parentheses and may hold any. Only numbers come after it. */
bool task_is_runnable(uint32_t tid) {
    char path[LONGEST_PATH], text[LONGEST_TEXT];
    snprintf(path, sizeof path, "/proc/self/task/%" PRIu32 "/stat", tid);
    const char *name_end = read_text(path, text) ? strrchr(text, ')') : NULL;
    return !name_end || !name_end[1] || name_end[2] == 'R';
}
