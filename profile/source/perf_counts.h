/* What one of perf's samples counts for. With leader sampling ("-e '{a,b}:S'"), that is each event of the group, by
 * how much its counter has grown since the sample before. */
#pragma once

#include "format/perf_records.h"

struct perf_share {
    size_t event; /* its index in the file */
    uint64_t weight;
};

/* A zeroed struct is for the start of a pass. */
struct perf_counts {
    struct map last_values;
    VECTOR(struct perf_share) shares; /* of the sample that was taken last */
};

void perf_counts_deinit(struct perf_counts *counts);

/* It must be given every sample, in the order in which they are stored. */
void perf_counts_take(struct perf_counts *counts, const struct perf_file *file, const struct perf_sample *sample);
