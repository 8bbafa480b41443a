/* Counts what is missing from samples, and then says so, with the cause and the cure. */
#pragma once

#include "profile/source/perf_stacks.h"

/* Each is a number of samples. */
struct process_gaps {
    uint64_t samples, unnamed, in_gap, coarse;
    bool is_coarse_by_flag;
    uint64_t cuts[CUT_COUNT];
    uint64_t unnamed_interpreted[2]; /* with such a frame anywhere: by frame pointers, and from a stack copy */
    uint64_t without_kernel;
    const struct dump_index *stopped; /* the dump that `in_gap` is about */
};

/* A zeroed struct has counted nothing. */
struct perf_gaps {
    VECTOR(struct process_gaps) processes; /* by number */
};

void perf_gaps_deinit(struct perf_gaps *gaps);
void perf_gaps_count(struct perf_gaps *gaps, const struct traced_sample *sample);
void perf_gaps_warn(const struct perf_gaps *gaps, struct perf_source *source);
