/* Turns perf's records into samples. None is queued or kept. */
#include "profile/source/perf_scan.h"

#include "base/cleanup.h"

void perf_scan_init(struct perf_scan *scan, struct perf_source *source, const char *stage) {
    *scan = (struct perf_scan){.source = source};
    perf_reader_init(&scan->reader, &source->file, stage);
}

void perf_scan_deinit(struct perf_scan *scan) {
    perf_reader_deinit(&scan->reader);
    perf_gaps_deinit(&scan->gaps);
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

void perf_scan_resolve(struct perf_scan *scan) {
    perf_stacks_resolve(scan->source, &scan->sample);
    perf_gaps_count(&scan->gaps, &scan->sample);
}

static struct sample describe(struct perf_source *source, const struct traced_sample *traced) {
    const struct perf_sample *raw = &traced->raw;
    uint32_t process_name = threads_name_at(&source->resolver.threads, raw->pid, raw->time)->kernel_name;
    size_t event = source->first_event + (size_t)(raw->event - source->file.events.items);
    return (struct sample){.time = raw->time,
                           .process = {raw->pid, process_name, traced->process->number},
                           .thread = {raw->tid, traced->thread_name->name},
                           .cpu = raw->cpu,
                           .event = &source->catalog->events.items[event],
                           .weight = raw->period};
}

void perf_scan_visit(struct perf_source *source, const struct sample_visitor *visitor) {
    VECTOR(const struct place *) places = {0};
    AUTO(perf_scan) struct perf_scan scan;
    perf_scan_init(&scan, source, "resolving");
    while (perf_scan_next(&scan)) {
        if (!scan.is_sample)
            continue;
        struct sample sample = describe(source, &scan.sample);
        if (visitor->wants && !visitor->wants(visitor->argument, &sample))
            continue;
        perf_scan_resolve(&scan);
        const struct location_stack *stack = &scan.sample.stack;
        vector_reserve(&places, stack->count);
        for (size_t i = 0; i < stack->count; i++)
            places.items[i] = &stack->items[i]->place;
        sample.stack = (struct stack){places.items, stack->count, scan.sample.cut == CUT_NONE};
        visitor->visit(visitor->argument, &sample);
    }
    free(places.items);
    perf_gaps_warn(&scan.gaps, source);
}
