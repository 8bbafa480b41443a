/* Memory follows distinct stacks and locations, not samples. */
#include "report/tally.h"

#include "base/cleanup.h"

struct label_run {
    uint32_t first, count;
};

struct labelling {
    tally_labeller *labeller;
    void *report;
    bool omits_inlined;
    VECTOR(struct label_run) runs; /* by location */
    struct tally_labels known, stack;
};

static void labelling_deinit(struct labelling *labelling) {
    free(labelling->runs.items);
    free(labelling->known.items);
    free(labelling->stack.items);
}

static void append_labels(struct labelling *labelling, const struct location *location) {
    struct label_run *run = vector_at(&labelling->runs, location->number);
    if (!run->count) {
        struct frame_list frames = {location->frames.items, labelling->omits_inlined ? 1 : location->frames.count};
        run->first = (uint32_t)labelling->known.count;
        labelling->labeller(labelling->report, frames, &labelling->known);
        run->count = (uint32_t)labelling->known.count - run->first;
    }
    struct tally_labels *stack = &labelling->stack;
    vector_reserve(stack, stack->count + run->count);
    for (uint32_t i = 0; i < run->count; i++)
        stack->items[stack->count++] = labelling->known.items[run->first + i];
}

static void add_count(struct tally_count *count, const struct perf_sample *raw) {
    count->samples++;
    count->period += raw->period;
}

static void count_sample(struct tally *tally, struct profile *profile, struct labelling *labelling,
                         const struct profile_sample *sample, bool has_threads) {
    labelling->stack.count = 0;
    append_labels(labelling, locations_mark(&profile->locations, sample->process_name));
    if (has_threads)
        append_labels(labelling, locations_mark(&profile->locations, sample->thread_name->name));
    for (size_t i = sample->stack.count; i--;)
        append_labels(labelling, sample->stack.items[i]);
    uint32_t number = pool_add(&tally->stacks, labelling->stack.items, labelling->stack.count * sizeof(uint32_t));
    add_count(vector_at(&tally->counts, number), &sample->raw);
    if (!tally->total.samples || sample->raw.time < tally->first_time)
        tally->first_time = sample->raw.time;
    if (sample->raw.time > tally->last_time)
        tally->last_time = sample->raw.time;
    add_count(&tally->total, &sample->raw);
}

bool tally_init(struct tally *tally, struct profile *profile, const struct report_options *options, bool has_threads,
                tally_labeller *labeller, void *report, struct error *error) {
    *tally = (struct tally){.options = options};
    AUTO(selection) struct selection selection;
    if (!selection_init(&selection, &options->selection, profile, error))
        return false;
    tally->event = selection.event;
    AUTO(labelling)
    struct labelling labelling = {.labeller = labeller, .report = report, .omits_inlined = options->omits_inlined};
    AUTO(profile_scan) struct profile_scan scan;
    for (profile_scan_init(&scan, profile, "resolving"); profile_scan_next(&scan);) {
        if (scan.is_sample && selection_takes(&selection, profile, &scan.sample)) {
            profile_scan_resolve(&scan);
            count_sample(tally, profile, &labelling, &scan.sample, has_threads);
        }
    }
    if (!tally->total.samples)
        context_warn(&profile->context,
                     profile->sample_count ? "no sample of %s matches the flags" : "%s has no samples",
                     profile->file.parts.items[0].path);
    return true;
}

void tally_deinit(struct tally *tally) {
    pool_deinit(&tally->stacks);
    free(tally->counts.items);
}

void tally_append_name(struct buffer *out, const struct profile *profile, const struct report_options *options,
                       const struct frame *frame) {
    buffer_append_text(out, profile_text(profile, options->has_signatures ? frame->full_name : frame->name));
    if (options->has_lines && frame->line)
        buffer_printf(out, ":%u", frame->line);
}

struct tally_stack *tally_stacks(const struct tally *tally) {
    struct tally_stack *stacks = must(calloc(tally->counts.count + 1, sizeof *stacks));
    for (size_t i = 0; i < tally->counts.count; i++)
        stacks[i] = tally_stack(tally, i);
    return stacks;
}
