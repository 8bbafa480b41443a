/* Reads the offset of this process's time namespace. */
#include "base/clock.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/descriptor.h"
#include "base/file.h"

int64_t clock_namespace_offset(void) {
    /* The file describes the namespace of the children. That is another only in a process that has just made one. */
    if (!file_is_same("/proc/self/ns/time", "/proc/self/ns/time_for_children"))
        return 0;
    AUTO_CLOSE int fd = descriptor_open("/proc/self/timens_offsets", O_RDONLY, 0);
    char text[256] = "";
    if (fd < 0)
        return 0;
    if (read(fd, text, sizeof text - 1) <= 0)
        return 0;
    /* The first line is the monotonic clock's: its name or number, seconds, and nanoseconds that are never negative. */
    char *rest = text + strcspn(text, " ");
    int64_t seconds = strtoll(rest, &rest, 10);
    int64_t nanoseconds = strtoll(rest, NULL, 10);
    return seconds * (int64_t)SECOND + nanoseconds;
}

/* The clock's number is made as pthread_getcpuclockid makes it. libc would try the vDSO first, in vain. */
uint64_t clock_thread_cpu(uint32_t tid) {
    enum { OF_THREAD = 4, AS_SCHEDULED = 2 };
    struct timespec time;
    if (syscall(SYS_clock_gettime, (clockid_t)(~tid << 3 | OF_THREAD | AS_SCHEDULED), &time))
        return UINT64_MAX;
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}
