/* Counts every event of a profile, and of its base, for the page. */
#pragma once

#include "report/page/tables.h"

struct page_events {
    struct page_tables tables;
    struct buffer heads;   /* JSON objects, joined with commas; that of the chosen event is first */
    struct buffer streams; /* theirs, end to end */
    struct map processes;  /* the numbers of the profile's that have samples */
};

/* `base` may be NULL. Call deinit after a failure too. */
bool page_events_init(struct page_events *events, struct profile *profile, struct profile *base,
                      const struct report_options *options, struct error *error);
void page_events_deinit(struct page_events *events);
