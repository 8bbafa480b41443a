/* An event's stacks and entries as streams of varints, which docs/page.md describes and data.js reads. */
#pragma once

#include "report/page/side.h"

enum { PAGE_MOST_SIDES = 2, PAGE_STREAMS_IN_A_SET = 4 };

/* One set of streams for the stacks, and one for each side's entries. */
struct page_streams {
    struct buffer sets[1 + PAGE_MOST_SIDES][PAGE_STREAMS_IN_A_SET];
    size_t stack_count, node_count; /* the root is a node too */
    uint64_t step;
};

/* Settles the sides, which then have the same step and the same numbers for their stacks. */
void page_streams_init(struct page_streams *streams, struct page_side *sides, size_t side_count);
void page_streams_deinit(struct page_streams *streams);
