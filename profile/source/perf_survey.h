/* Notes, during the first pass, what is wrong with a recording as a whole or is not read of it, and then says so. */
#pragma once

#include "profile/source/perf_source.h"

/* A zeroed struct has seen nothing. */
struct perf_survey {
    uint64_t samples, malformed;
    uint64_t lost, lost_samples; /* as the two kinds of record say; a newer perf reports the same loss in both */
    uint64_t throttles;
    uint32_t unknown_type; /* of a record from the kernel, or 0 */
    bool has_fault;
    struct error fault;
};

/* For each record that is no sample. */
void perf_survey_take(struct perf_survey *survey, const struct perf_record *record);

/* Once the saved names are read. */
void perf_survey_warn(const struct perf_survey *survey, struct perf_source *source);

/* Once all sources have entered their events: says why perf has no samples, unless the agent's make up for that. */
void perf_survey_warn_if_empty(const struct perf_source *source);
