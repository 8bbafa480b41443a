/* Which samples a report takes, and what each counts for. */
#pragma once

#include "base/memory.h"
#include "format/spans.h"
#include "profile/profile.h"

/* As the user gave them. Each pointer may be NULL. */
struct selection_options {
    const char *pids; /* joined with commas */
    const char *thread, *time, *event;
    const struct span_type *during;
    bool weighs_period, weighs_samples; /* with neither, the event decides */
};

struct selection {
    const struct selection_options *options;
    struct map pids;
    struct map thread_matches; /* by name: 1 for no, 2 for yes */
    VECTOR(struct period) times;
    const struct sample_event *event;
    bool counts_weight; /* a sample counts for its weight, and not as one */
};

/* Checks the syntax alone, so that a slip is reported before any file is read. */
bool selection_check(const struct selection_options *options, struct error *error);

/* event_choice_make says which event it takes. */
bool selection_init(struct selection *selection, const struct selection_options *options, struct profile *profile,
                    struct error *error);
void selection_deinit(struct selection *selection);

bool selection_takes(struct selection *selection, const struct profile *profile, const struct sample *sample);
