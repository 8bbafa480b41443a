/* Unwinds perf's copies of user stacks, and tells where its chains of frame pointers hold. */
#pragma once

#include "profile/symbols/locations.h"
#include "profile/unwind/frame_links.h"

struct unwinder {
    const struct processor *processor; /* NULL if the recording's has no table */
    struct locations *locations;
    VECTOR(const struct unwind_rule *) rules; /* by a place's number, once they are needed */
    VECTOR(uint8_t) links;                    /* the same, of enum frame_link */
    struct pool distinct_rules;               /* most places have one of a few, which then stay in the cache */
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

/* Where the frame pointer leads from a location in a JVM. */
enum frame_link unwinder_link(struct unwinder *unwinder, const struct location *location);

/* For LINK_BY_REGISTER, with the leaf's address: its return address. False if the sample lacks the register. */
bool unwinder_link_register(const struct unwinder *unwinder, const struct perf_sample *raw, uint64_t leaf,
                            uint64_t *address);

/* For a leaf in the interpreter: the method that the sample's registers show it to be running, or else the leaf. */
const struct location *unwinder_name_leaf(struct unwinder *unwinder, const struct perf_sample *raw,
                                          const struct location *leaf);
