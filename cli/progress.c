/* The progress line. */
#include "cli/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { DELAY_MS = 1000, INTERVAL_MS = 100 };

static int64_t next_time;
static bool is_shown;

static int64_t milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void progress_show(const char *stage, uint64_t done, uint64_t total) {
    int64_t now = milliseconds();
    if (!next_time)
        next_time = isatty(STDERR_FILENO) ? now + DELAY_MS : INT64_MAX;
    if (total && done >= total)
        progress_clear();
    if (now < next_time || (total && done >= total))
        return;
    next_time = now + INTERVAL_MS;
    is_shown = true;
    if (total)
        fprintf(stderr, "\rperf-jvm: %s: %.0f%%\033[K", stage, 100.0 * (double)done / (double)total);
    else
        fprintf(stderr, "\rperf-jvm: %s: %.1f MB\033[K", stage, (double)done / 1e6);
}

void progress_clear(void) {
    if (is_shown)
        fputs("\r\033[K", stderr);
    is_shown = false;
}
