/* Builds a sample's stack from what perf recorded. */
#pragma once

#include "profile/source/perf_source.h"

/* One of perf's samples, with what the resolver has found out about it. */
struct traced_sample {
    struct perf_sample raw;
    struct process *process;
    const struct thread_name *thread_name;
    struct location_stack stack; /* the kernel's part, then the user's with any marks */
    size_t kernel_depth;
    enum stack_cut cut;
};

/* Whether record or inject wrote the recording, and so has marked where native code breaks a chain. Its readers then
 * need no libraries for that. */
bool perf_stacks_have_marks(const struct resolver *resolver);

/* Fills in the last three fields. */
void perf_stacks_resolve(struct perf_source *source, struct traced_sample *sample);
