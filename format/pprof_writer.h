/* Writes a gzipped profile.proto, as "go tool pprof" reads it. Ids count from 1. */
#pragma once

#include <zlib.h>

#include "base/error.h"
#include "base/pool.h"

struct pprof_writer {
    gzFile file;
    struct pool strings;
    struct buffer message, part, out;
};

struct pprof_line {
    uint32_t function, line;
};

struct pprof_label {
    const char *key, *value;
};

struct pprof_summary {
    const char *period_type, *period_unit; /* the second value of each sample; the first is a count of samples */
    bool prefers_period;
    uint64_t period, start_ns, duration_ns; /* the start is since 1970, or 0 */
};

/* Writes to a copy of the descriptor. */
void pprof_writer_init(struct pprof_writer *writer, int fd);
void pprof_writer_deinit(struct pprof_writer *writer);

void pprof_add_function(struct pprof_writer *writer, uint32_t id, const char *name, const char *file);

/* The lines are innermost first. */
void pprof_add_location(struct pprof_writer *writer, uint32_t id, const struct pprof_line *lines, size_t count);

/* The locations are outermost first. The labels end with a NULL key. */
void pprof_add_sample(struct pprof_writer *writer, const uint32_t *locations, size_t depth, uint64_t samples,
                      uint64_t period, const struct pprof_label *labels);

bool pprof_writer_finish(struct pprof_writer *writer, const struct pprof_summary *summary, struct error *error);
