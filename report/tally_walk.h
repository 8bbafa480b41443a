/* Goes in order through the distinct stacks of a tally and of its base, which must have the same labels. */
#pragma once

#include "base/radix.h"
#include "report/tally.h"

enum { TALLY_WALK_MOST_SIDES = 2 };

struct tally_walk_side {
    const struct tally *tally;
    struct radix_pair *order;
    size_t next;
    struct label_path path;
    struct tally_stack stack;
    size_t index; /* of that stack in the tally */
    bool is_here; /* that stack is the walk's */
};

/* Set `order`, and zero the rest. */
struct tally_walk {
    struct label_order order;
    struct tally_walk_side sides[TALLY_WALK_MOST_SIDES];
    size_t side_count;
    VECTOR(uint32_t) labels; /* of the stack */
    size_t kept;             /* how many of them the stack before it had too */
};

/* Borrows it. Add all before the first step. */
void tally_walk_add(struct tally_walk *walk, const struct tally *tally);
void tally_walk_deinit(struct tally_walk *walk);

/* False after the last. */
bool tally_walk_next(struct tally_walk *walk);
