/* The progress line. */
#include "cli/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

#define DELAY SECOND
#define INTERVAL (100 * MILLISECOND)

static uint64_t next_time;
static bool is_shown;

void progress_show(const char *stage, uint64_t done, uint64_t total) {
    uint64_t now = clock_now();
    if (!next_time)
        next_time = isatty(STDERR_FILENO) ? now + DELAY : UINT64_MAX;
    if (total && done >= total)
        progress_clear();
    if (now < next_time || (total && done >= total))
        return;
    next_time = now + INTERVAL;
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
