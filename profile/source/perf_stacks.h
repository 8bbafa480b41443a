/* Builds a sample's stack from what perf recorded. */
#pragma once

#include "profile/source/perf_source.h"

/* One of perf's samples, with what the resolver has found out about it. */
struct traced_sample {
    struct perf_sample raw;
    struct process *process;
    const struct thread_name *thread_name;
    struct location_stack stack; /* the kernel's part, the user's, then perhaps a mark */
    size_t kernel_depth;
    enum stack_cut cut;
};

/* Fills in the last three fields. */
void perf_stacks_resolve(struct perf_source *source, struct traced_sample *sample);
