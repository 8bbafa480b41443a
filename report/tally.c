/* Memory follows distinct stacks and places, not samples. */
#include "report/tally.h"

#include "base/cleanup.h"
#include "report/event_choice.h"

struct label_run {
    uint32_t first, count;
};

struct tallier {
    struct tally *tally;
    struct selection selection;
    struct tally_hooks hooks;
    VECTOR(struct label_run) places; /* by number */
    VECTOR(struct label_run) marks;  /* by name */
    struct tally_labels known, stack;
};

static void tallier_deinit(struct tallier *tallier) {
    selection_deinit(&tallier->selection);
    free(tallier->places.items);
    free(tallier->marks.items);
    free(tallier->known.items);
    free(tallier->stack.items);
}

static void append_labels(struct tallier *tallier, struct label_run *run, struct frame_list frames) {
    if (!run->count) {
        run->first = (uint32_t)tallier->known.count;
        tallier->hooks.labeller(tallier->hooks.report, frames, &tallier->known);
        run->count = (uint32_t)tallier->known.count - run->first;
    }
    struct tally_labels *stack = &tallier->stack;
    vector_reserve(stack, stack->count + run->count);
    for (uint32_t i = 0; i < run->count; i++)
        stack->items[stack->count + i] = tallier->known.items[run->first + i];
    stack->count += run->count;
}

static void append_mark(struct tallier *tallier, uint32_t name) {
    struct frame frame = frame_mark(name);
    append_labels(tallier, vector_at(&tallier->marks, name), (struct frame_list){&frame, 1});
}

static void append_place(struct tallier *tallier, const struct place *place) {
    struct frame_list frames = place->frames;
    if (tallier->tally->options->omits_inlined)
        frames.count = 1;
    append_labels(tallier, vector_at(&tallier->places, place->number), frames);
}

static void add_count(struct tally_count *count, const struct sample *sample) {
    count->samples++;
    count->period += sample->weight;
}

static uint32_t root_name(const struct report_options *options, const struct sample_process *process) {
    if (!options->by_process)
        return process->name;
    return options->omits_pids ? process->program : process->title;
}

static void count_sample(void *argument, const struct sample *sample) {
    struct tallier *tallier = argument;
    struct tally *tally = tallier->tally;
    tallier->stack.count = 0;
    append_mark(tallier, root_name(tally->options, &sample->process));
    if (tallier->hooks.has_threads)
        append_mark(tallier, sample->thread.name);
    for (size_t i = sample->stack.depth; i--;)
        append_place(tallier, sample->stack.places[i]);
    uint32_t number = pool_add(&tally->stacks, tallier->stack.items, tallier->stack.count * sizeof(uint32_t));
    add_count(vector_at(&tally->counts, number), sample);
    if (!tally->total.samples || sample->time < tally->first_time)
        tally->first_time = sample->time;
    if (sample->time > tally->last_time)
        tally->last_time = sample->time;
    add_count(&tally->total, sample);
    if (tallier->hooks.observer)
        tallier->hooks.observer(tallier->hooks.report, sample, number);
}

/* Where there are only perf's events, and no samples at all, the profile has said why. */
static void warn_of_nothing(struct profile *profile, const struct sample_event *event,
                            const struct report_options *options) {
    const struct profile_outline *outline = profile_outline(profile);
    if (event->sample_count && selection_has_filters(&options->selection))
        profile_warn(profile, "no sample of %s matches the flags", outline->name);
    else if (outline->sample_count || event_choice_first_of_agent(outline))
        profile_warn(profile, "%s has no samples of %s", outline->name, event->name);
}

bool tally_init(struct tally *tally, struct profile *profile, const struct report_options *options, bool has_threads,
                tally_labeller *labeller, void *report, struct error *error) {
    return tally_init_with(tally, profile, options, &(struct tally_hooks){has_threads, labeller, NULL, report}, error);
}

bool tally_init_with(struct tally *tally, struct profile *profile, const struct report_options *options,
                     const struct tally_hooks *hooks, struct error *error) {
    *tally = (struct tally){.options = options};
    AUTO(tallier)
    struct tallier tallier = {.tally = tally, .hooks = *hooks};
    if (!selection_init(&tallier.selection, &options->selection, profile, error))
        return false;
    tally->event = tallier.selection.event;
    tally->counts_weight = tallier.selection.counts_weight;
    selection_visit(&tallier.selection, profile, &(struct sample_visitor){.visit = count_sample, .argument = &tallier});
    if (!tally->total.samples && !options->selection.is_secondary)
        warn_of_nothing(profile, tally->event, options);
    return true;
}

void tally_deinit(struct tally *tally) {
    pool_deinit(&tally->stacks);
    free(tally->counts.items);
}

void tally_append_name(struct buffer *out, const struct profile *profile, const struct report_options *options,
                       const struct frame *frame) {
    buffer_append_text(out, profile_text(profile, options->has_signatures ? frame->full_name : frame->name));
    if (!options->has_lines || !frame->line)
        return;
    if (frame->is_elsewhere)
        buffer_printf(out, ":%s", profile_text(profile, frame->file));
    buffer_printf(out, ":%u", frame->line);
}

struct tally_stack *tally_stacks(const struct tally *tally) {
    struct tally_stack *stacks = must(calloc(tally->counts.count + 1, sizeof *stacks));
    for (size_t i = 0; i < tally->counts.count; i++)
        stacks[i] = tally_stack(tally, i);
    return stacks;
}
