/* What one recording has of one event: its stacks, and when and on which thread each was sampled. */
#pragma once

#include "report/page/tables.h"

/* The samples of one stack and thread in one step of time. */
struct page_entry {
    uint32_t stack, thread;
    uint64_t time; /* in steps from the recording's first sample */
    uint64_t weight;
};

/* A zeroed struct may be given to page_side_deinit. */
struct page_side {
    struct page_tables *tables;
    const struct profile *profile;
    struct tally tally;
    VECTOR(struct page_entry) entries;
    size_t merge_at;      /* this many entries */
    uint64_t step;        /* in milliseconds */
    struct map threads;   /* the page's number and 1, by the profile's two names */
    struct map processes; /* the numbers of those that have samples */
};

/* Counts the samples. It borrows the options. */
bool page_side_init(struct page_side *side, struct page_tables *tables, struct profile *profile,
                    const struct report_options *options, struct error *error);
void page_side_deinit(struct page_side *side);

/* Rounds times down to `step`, which is that of some side and no finer than this one's, gives stack N the number
 * `numbers[N]`, and orders the entries by stack, thread and time. */
void page_side_settle(struct page_side *side, uint64_t step, const uint32_t *numbers);
