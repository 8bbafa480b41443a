/* Counts the chosen samples by distinct stack. A report says how it labels frames, and so what is distinct. */
#pragma once

#include "base/pool.h"
#include "report/label_tree.h"
#include "report/selection.h"

/* The flags that fold, flame and pprof share. */
struct report_options {
    struct selection_options selection;
    bool by_process; /* the root is the process's title, and not its name */
    bool by_thread, has_signatures, has_lines, omits_inlined;
    bool omits_pids;       /* which differ between the two sides of a comparison */
    const char *base_time; /* may be NULL */
    bool is_own_base;      /* the base is another time of the same input */
};

struct tally_count {
    uint64_t samples, period;
};

struct tally_labels {
    uint32_t *items;
    size_t count, capacity;
};

/* Appends the labels for these frames, outermost first. It is called once for each place. */
typedef void tally_labeller(void *report, struct frame_list frames, struct tally_labels *labels);

/* Is told the index of each sample's stack. */
typedef void tally_observer(void *report, const struct sample *sample, uint32_t stack);

struct tally_hooks {
    bool has_threads;
    tally_labeller *labeller;
    tally_observer *observer; /* may be NULL */
    void *report;
    bool takes_any_order; /* the result does not depend on which labels and stacks come first */
};

struct tally_entry {
    uint32_t roots, node;
    struct tally_count count;
};

struct tally {
    const struct report_options *options;
    const struct sample_event *event;
    bool counts_weight;     /* a stack's weight is its period, and not its number of samples */
    struct pool roots;      /* arrays of labels: the process, and the thread if it is wanted */
    struct label_tree tree; /* of the frames */
    VECTOR(struct tally_entry) stacks;
    struct tally_count total;
    uint64_t first_time, last_time;
};

struct tally_stack {
    const uint32_t *labels; /* the roots, and then the frames from the outermost */
    size_t depth;
    struct tally_count count;
    uint64_t weight; /* one of the counts */
};

/* Call deinit after a failure too. */
bool tally_init(struct tally *tally, struct profile *profile, const struct report_options *options, bool has_threads,
                tally_labeller *labeller, void *report, struct error *error);
bool tally_init_with(struct tally *tally, struct profile *profile, const struct report_options *options,
                     const struct tally_hooks *hooks, struct error *error);
void tally_deinit(struct tally *tally);

/* Its labels are in the path, which serves one tally and is zeroed at first. */
struct tally_stack tally_stack(const struct tally *tally, size_t index, struct label_path *path);

/* Appends the frame's name as the options want it: with or without parameters and line. A line that is not in
 * the method's own file comes after its file. */
void tally_append_name(struct buffer *out, const struct profile *profile, const struct report_options *options,
                       const struct frame *frame);
