/* Turns perf's records into samples. None is queued or kept. */
#include "profile/source/perf_scan.h"

#include "base/cleanup.h"
#include "base/clock.h"

void perf_scan_init(struct perf_scan *scan, struct perf_source *source, const char *stage) {
    *scan = (struct perf_scan){.source = source};
    perf_reader_init(&scan->reader, &source->file, stage);
}

void perf_scan_deinit(struct perf_scan *scan) {
    perf_reader_deinit(&scan->reader);
    perf_gaps_deinit(&scan->gaps);
    buffer_deinit(&scan->joined);
    free(scan->sample.stack.items);
}

static bool decode_sample(struct perf_scan *scan) {
    struct resolver *resolver = &scan->source->resolver;
    struct traced_sample *sample = &scan->sample;
    struct perf_sample *raw = &sample->raw;
    if (!perf_decode_sample(&scan->source->file, &scan->record, raw))
        return false;
    sample->process = processes_find(&resolver->processes, raw->pid, raw->time);
    sample->thread_name = threads_name_at(&resolver->threads, raw->tid, raw->time);
    sample->stack.count = 0;
    return true;
}

bool perf_scan_next(struct perf_scan *scan) {
    while (perf_reader_next(&scan->reader, &scan->record)) {
        scan->is_sample = scan->record.header.type == PERF_RECORD_SAMPLE;
        if (!scan->is_sample || decode_sample(scan))
            return true;
    }
    return false;
}

/* The processor's record of calls is 32 deep at most, and falls out of step where a JVM unwinds or replaces frames. */
static bool has_callers_in_branches(const struct perf_event_attr *attr) {
    return attr->sample_type & PERF_SAMPLE_BRANCH_STACK && attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK &&
           attr->exclude_callchain_user && !(attr->sample_type & PERF_SAMPLE_STACK_USER);
}

void perf_scan_resolve(struct perf_scan *scan) {
    struct traced_sample *sample = &scan->sample;
    bool has_callers = perf_deferred_join(&scan->source->deferred, &sample->raw, &scan->joined);
    has_callers &= !has_callers_in_branches(&sample->raw.event->attr);
    perf_stacks_resolve(scan->source, sample);
    if (!has_callers && sample->cut == CUT_NONE) {
        vector_push(&sample->stack, scan->source->truncated);
        sample->cut = CUT_NOT_RECORDED;
    }
    perf_gaps_count(&scan->gaps, sample);
}

struct visit {
    struct perf_scan scan;
    struct perf_counts counts;
    VECTOR(const struct place *) places;
    const struct sample_visitor *visitor;
};

static void visit_deinit(struct visit *visit) {
    perf_scan_deinit(&visit->scan);
    perf_counts_deinit(&visit->counts);
    free(visit->places.items);
}

/* A clock's weight is its interval already. */
static uint32_t interval_of(const struct perf_event *event) {
    bool has_rate = event->attr.freq && event->attr.sample_freq && !perf_event_is_clock(event);
    return has_rate ? (uint32_t)(SECOND / event->attr.sample_freq) : 0;
}

static struct sample describe(struct perf_source *source, const struct traced_sample *traced, struct perf_share share) {
    const struct perf_sample *raw = &traced->raw;
    const struct sample_event *event = &source->catalog->events.items[source->first_event + share.event];
    return (struct sample){.time = raw->time,
                           .process = resolver_describe_process(&source->resolver, traced->process, raw->time),
                           .thread = {raw->tid, traced->thread_name->name},
                           .cpu = raw->cpu,
                           .interval = event->is_cpu ? interval_of(raw->event) : 0,
                           .event = event,
                           .weight = share.weight};
}

/* It is built once, however many events the sample counts for. */
static struct stack build_stack(struct visit *visit) {
    const struct location_stack *stack = &visit->scan.sample.stack;
    if (!stack->count)
        perf_scan_resolve(&visit->scan);
    vector_reserve(&visit->places, stack->count);
    for (size_t i = 0; i < stack->count; i++)
        visit->places.items[i] = &stack->items[i]->place;
    return (struct stack){visit->places.items, stack->count, visit->scan.sample.cut == CUT_NONE};
}

static void visit_sample(struct visit *visit) {
    const struct sample_visitor *visitor = visit->visitor;
    struct perf_source *source = visit->scan.source;
    perf_counts_take(&visit->counts, &source->file, &visit->scan.sample.raw);
    vector_for_each (share, &visit->counts.shares) {
        struct sample sample = describe(source, &visit->scan.sample, *share);
        if (visitor->wants && !visitor->wants(visitor->argument, &sample))
            continue;
        sample.stack = build_stack(visit);
        visitor->visit(visitor->argument, &sample);
    }
}

void perf_scan_visit(struct perf_source *source, const struct sample_visitor *visitor) {
    AUTO(visit) struct visit visit = {.visitor = visitor};
    perf_scan_init(&visit.scan, source, "resolving");
    while (perf_scan_next(&visit.scan))
        if (visit.scan.is_sample)
            visit_sample(&visit);
    if (!source->has_told_gaps)
        perf_gaps_warn(&visit.scan.gaps, source);
    source->has_told_gaps |= visit.places.capacity != 0;
}
