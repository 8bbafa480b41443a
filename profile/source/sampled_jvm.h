/* One agent's samples, with what is needed to turn any of them into a struct sample. */
#pragma once

#include "format/sampling.h"
#include "profile/source/perf_source.h"
#include "profile/source/stored_stacks.h"

/* When a recording was on, in order. An agent may have sampled before and after that, for others. */
struct coverage {
    struct period *items;
    size_t count, capacity;
};

/* How many nanoseconds of the period it covers. */
uint64_t coverage_overlap(const struct coverage *coverage, struct period period);

static inline bool coverage_holds(const struct coverage *coverage, uint64_t time) {
    return coverage_overlap(coverage, (struct period){time, time + 1});
}

/* From its first moment to its last; empty if it has none. */
static inline struct period coverage_extent(const struct coverage *coverage) {
    if (!coverage->count)
        return (struct period){0};
    return (struct period){coverage->items[0].from, coverage->items[coverage->count - 1].until};
}

struct sampled_jvm {
    struct perf_source *recording;
    const struct coverage *coverage;
    struct store *store;
    struct process *process;
    struct dump_index *dump;
    struct stored_stacks stacks;
    struct sampling_settings settings;   /* all those of the recording's time, merged */
    uint64_t notices[NOTICE_KIND_COUNT]; /* of each kind in that time, the largest value plus 1; or 0 */
};

/* Borrows all its arguments. */
void sampled_jvm_init(struct sampled_jvm *jvm, struct perf_source *recording, const struct coverage *coverage,
                      struct process *process, struct dump_index *dump);
void sampled_jvm_deinit(struct sampled_jvm *jvm);

/* A pass over the sidecar. */
struct sampled_records {
    const struct dump_index *dump;
    struct record_reader reader;
    struct sidecar_record record;
    uint64_t time; /* the record's, on the recording's clock */
};

struct sampled_records sampled_jvm_records(const struct sampled_jvm *jvm);
bool sampled_records_next(struct sampled_records *records);

/* A sample with no stack yet. The thread's id is the JVM's; 0 is no thread. */
struct sample sampled_jvm_sample(const struct sampled_jvm *jvm, const struct sample_event *event, uint32_t tid,
                                 uint64_t time, uint64_t weight);

/* Shows the sample to the visitor if it wants it, with this stored stack and the mark at its end. */
void sampled_jvm_show(struct sampled_jvm *jvm, const struct sample_visitor *visitor, struct sample sample,
                      uint32_t stack, const struct place *end);

/* Nanoseconds that a thread spent in one stack, somewhere in the period. */
struct spent_time {
    uint32_t tid;
    struct period period;
    double time;
    uint32_t stack;
    const struct place *end;
};

/* Shows as much of it as the recording covers, as a sample for about each interval of `wall`. */
void sampled_jvm_spread(struct sampled_jvm *jvm, const struct sample_event *event, const struct sample_visitor *visitor,
                        const struct spent_time *spent);
