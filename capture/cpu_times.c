/* /proc/PID/stat has the times of all threads, and of the children that have been waited for. */
#include "capture/cpu_times.h"

#include "base/cleanup.h"
#include "base/procfs.h"

/* Counted from the end of the name, which may hold anything. */
enum { FIELDS_BEFORE_TIMES = 11 };

void cpu_times_read(struct cpu_times *times, pid_t pid) {
    AUTO(buffer) struct buffer text = {0};
    struct error ignored;
    procfs_read(pid, "stat", &text, &ignored);
    char *at = strrchr(buffer_text(&text), ')');
    for (int i = 0; at && i <= FIELDS_BEFORE_TIMES; i++)
        at = strchr(at + 1, ' ');
    if (!at)
        return;
    times->last = (struct cpu_ticks){0};
    for (int own_then_children = 0; own_then_children < 2; own_then_children++) {
        times->last.user += strtoull(at, &at, 10);
        times->last.kernel += strtoull(at, &at, 10);
    }
    if (!times->has_begun)
        times->first = times->last;
    times->has_begun = true;
}

bool cpu_times_kernel_percent(const struct cpu_times *times, double *percent) {
    uint64_t kernel = times->last.kernel - times->first.kernel;
    uint64_t all = kernel + times->last.user - times->first.user;
    *percent = all ? 100.0 * (double)kernel / (double)all : 0;
    return all;
}
