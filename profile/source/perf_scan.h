/* A pass over a recording, in the order in which it is stored. */
#pragma once

#include "profile/source/perf_counts.h"
#include "profile/source/perf_gaps.h"

struct perf_scan {
    struct perf_source *source;
    struct perf_reader reader;
    struct perf_gaps gaps; /* of the samples that were resolved */
    struct buffer joined;  /* the chain of a sample that had it in two parts */
    struct perf_record record;
    bool is_sample;
    struct traced_sample sample; /* if `is_sample`; its stack is empty until perf_scan_resolve */
};

/* `stage` is for the progress line. */
void perf_scan_init(struct perf_scan *scan, struct perf_source *source, const char *stage);
void perf_scan_deinit(struct perf_scan *scan);
bool perf_scan_next(struct perf_scan *scan);
void perf_scan_resolve(struct perf_scan *scan);

/* A whole pass. The first that builds stacks ends with the warnings; later ones would repeat them with other figures.
 */
void perf_scan_visit(struct perf_source *source, const struct sample_visitor *visitor);
