/* The regions of a live process's memory, from /proc/PID/maps. */
#pragma once

#include "format/perf_records.h"

struct regions {
    struct buffer text, path;
    const char *rest;
    uint32_t pid;
};

/* A process that has gone, or is closed to us, has none. */
void regions_init(struct regions *regions, uint32_t pid);
void regions_deinit(struct regions *regions);

/* In the order of their addresses. A path is as the kernel gives it to perf, and lasts until the next call. */
bool regions_next(struct regions *regions, struct perf_mapping *region);
