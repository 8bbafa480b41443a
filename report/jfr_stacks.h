/* Turns a sample's thread and stack into a JFR file's constants. */
#pragma once

#include "format/jfr_constants.h"
#include "report/tally.h"

struct jfr_frame_run {
    uint32_t first, count;
};

/* Set the first three in a zeroed struct. They are borrowed. */
struct jfr_stacks {
    const struct profile *profile;
    const struct report_options *options;
    struct jfr_constants *constants;
    VECTOR(struct jfr_frame_run) places; /* by number: its frames in `known`, leaf first */
    VECTOR(uint32_t) known, frames;
    struct map marks;         /* from a name to its frame */
    struct pool owners;       /* the processes and threads that have been seen */
    VECTOR(uint32_t) threads; /* by the number in `owners` */
    struct map id_users;      /* from a thread's id to how many processes have it */
    struct map id_turns;      /* from a process's title and a thread's id to its place among those, from 1 */
    struct buffer text;
};

void jfr_stacks_deinit(struct jfr_stacks *stacks);

/* Each gives the constant's id. A thread's group is its process. */
uint32_t jfr_stacks_add_thread(struct jfr_stacks *stacks, const struct sample *sample);

/* Under the stack come the thread and the process, if the options ask for them. It may be empty. */
uint32_t jfr_stacks_add_stack(struct jfr_stacks *stacks, const struct sample *sample);

/* The name is as people read it. */
uint32_t jfr_stacks_add_class(struct jfr_stacks *stacks, const char *name, size_t length);
