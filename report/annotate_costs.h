/* What a method's lines cost, however and wherever the method ran. */
#pragma once

#include "report/method_choice.h"
#include "report/screen.h"
#include "report/tally.h"

struct annotate_cost {
    uint64_t self, total;
    uint64_t last_sample; /* the number of the last that was added, so that recursion counts once */
};

struct annotated_line {
    uint32_t file, number; /* both are 0 for samples with no line */
    bool is_elsewhere;     /* not in the file of the method itself */
    struct annotate_cost cost;
};

struct annotated_overload {
    struct frame frame; /* one of its frames */
    struct annotate_cost cost;
    VECTOR(struct annotated_line) lines; /* its own file first, then each other, then the samples with no line */
};

struct annotation {
    struct profile *profile;
    const struct report_options *report;
    struct screen screen;
    struct selection selection;
    struct method_choice choice;
    uint64_t whole;                              /* of all the chosen samples */
    VECTOR(struct annotated_overload) overloads; /* the heaviest first */
    VECTOR(uint64_t) by_process;                 /* the method's total, by a process's number */
};

/* The first three fields must be set, and the rest zero. Call deinit after a failure too. */
bool annotation_count(struct annotation *annotation, const char *method, struct error *error);
void annotation_deinit(struct annotation *annotation);

/* The place's frames as --no-inline leaves them. */
static inline struct frame_list annotation_frames(const struct annotation *annotation, struct frame_list frames) {
    return (struct frame_list){frames.items, annotation->report->omits_inlined ? 1 : frames.count};
}

static inline uint64_t annotation_weight(const struct annotation *annotation, const struct sample *sample) {
    return annotation->selection.counts_weight ? sample->weight : 1;
}

/* Samples are numbered from 1. */
static inline void annotate_cost_add(struct annotate_cost *cost, uint64_t sample, uint64_t weight, bool is_self) {
    if (is_self)
        cost->self += weight;
    if (cost->last_sample != sample)
        cost->total += weight;
    cost->last_sample = sample;
}
