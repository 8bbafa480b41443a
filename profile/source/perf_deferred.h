/* Call chains whose user part the kernel gives later, when the thread leaves it ("--call-graph fp,defer"). */
#pragma once

#include "base/pool.h"
#include "format/perf_records.h"

/* A zeroed struct is empty. */
struct perf_deferred {
    struct pool chains;   /* each distinct one once */
    struct map by_cookie; /* to the thread's id, and below it the chain's number plus one */
};

void perf_deferred_deinit(struct perf_deferred *deferred);
void perf_deferred_add(struct perf_deferred *deferred, const struct perf_deferred_chain *chain);

/* If the sample's chain was deferred, points it to a whole one in `joined`. False if the user's part never came; the
 * chain then has the kernel's alone. */
bool perf_deferred_join(const struct perf_deferred *deferred, struct perf_sample *sample, struct buffer *joined);
