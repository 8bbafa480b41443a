/* Keeps /tmp/perf-PID.map, which perf top, bpftrace and bcc read. Not thread-safe. */
#pragma once

#include "agent/code/code_table.h"
#include "jvmti_agent.h"

struct perfmap {
    struct range_map lines; /* from code to the offset of its line */
    uint64_t size;
    struct buffer text;
};

void perfmap_deinit(struct perfmap *map);

/* Appends the code's line. The format has no time, so the lines of earlier code at its addresses are struck out. */
enum append_result perfmap_add(struct perfmap *map, struct agent_files *files, const struct code *code,
                               const char *symbol, struct error *error);
