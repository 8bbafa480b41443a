/* Unwinds perf's copies of user stacks. */
#pragma once

#include "profile/symbols/locations.h"
#include "profile/unwind/processor.h"

struct unwinder {
    const struct processor *processor; /* NULL if the recording's has no table */
    struct locations *locations;
    VECTOR(const struct unwind_rule *) rules; /* by a place's number, once they are needed */
};

enum unwind_end {
    UNWIND_NOT_BEGUN, /* there are no user registers, or no table for the processor */
    UNWIND_WHOLE,
    UNWIND_TRUNCATED,
    UNWIND_COPY_RAN_OUT,
    UNWIND_WITHOUT_RULES, /* truncated at a JVM's compiled code, for which the agent wrote no rules */
    UNWIND_VIRTUAL_THREAD,
};

void unwinder_deinit(struct unwinder *unwinder);

/* Appends the sample's user frames to the stack. */
enum unwind_end unwinder_run(struct unwinder *unwinder, struct process *process, const struct perf_sample *raw,
                             struct location_stack *stack);

/* For a leaf in the interpreter: the method that the sample's registers show it to be running, or else the leaf. */
const struct location *unwinder_name_leaf(struct unwinder *unwinder, const struct perf_sample *raw,
                                          const struct location *leaf);
