/* Which samples a report takes, and what each counts for. */
#pragma once

#include "base/memory.h"
#include "format/spans.h"
#include "profile/profile.h"
#include "report/cpu_time.h"
#include "report/frame_filter.h"
#include "report/process_choice.h"
#include "report/time_choice.h"

/* As the user gave them. Each pointer may be NULL. */
struct selection_options {
    const char *pids; /* or JVMs' names, joined with commas */
    const char *thread, *time, *event;
    const struct span_type *during;
    struct frame_filter_options frames;
    bool weighs_period, weighs_samples; /* with neither, the event decides */
    bool keeps_samples; /* with neither, the samples of a single CPU event are counted even at several rates */
    bool keeps_events;  /* samples stay as they are stored, and are not turned into CPU time */
    bool is_secondary;  /* the report is mainly of another event, so flags that match nothing here need no warning */
};

struct selection {
    const struct selection_options *options;
    struct process_choice processes;
    struct map thread_matches; /* by name: 1 for no, 2 for yes */
    struct time_choice times;
    struct frame_filter frames;
    const struct sample_event *event;
    struct cpu_time cpu_time; /* if the event is the outline's `all_cpu` */
    bool counts_weight;       /* a sample counts for its weight, and not as one */
};

/* Checks the syntax alone, so that a slip is reported before any file is read. */
bool selection_check(const struct selection_options *options, struct error *error);

/* event_choice_make says which event it takes. Call deinit after a failure too. */
bool selection_init(struct selection *selection, const struct selection_options *options, struct profile *profile,
                    struct error *error);
void selection_deinit(struct selection *selection);

/* Shows the visitor the samples that pass all the filters, with their stacks as --java-only leaves them. Its `event`
 * may be NULL; if it is set, other samples may be left out. */
void selection_visit(struct selection *selection, struct profile *profile, const struct sample_visitor *visitor);

/* Whether any flag but --event can leave samples out. */
bool selection_has_filters(const struct selection_options *options);

/* The filters that need no stack. */
bool selection_takes(struct selection *selection, const struct profile *profile, const struct sample *sample);
