/* Memory follows distinct stacks and places, not samples. */
#include "report/tally.h"

#include "base/cleanup.h"
#include "report/event_choice.h"

enum { LARGE_TREE = 1 << 20 }; /* nodes */

struct label_run {
    uint32_t first, count;
};

struct passed_place {
    const struct place *place;
    uint32_t node;
};

struct tallier {
    struct tally *tally;
    struct selection selection;
    struct tally_hooks hooks;
    VECTOR(struct label_run) places; /* by number */
    VECTOR(struct label_run) marks;  /* by name */
    struct tally_labels known;
    struct map roots;                 /* by two names: their number plus 1 */
    VECTOR(uint32_t) first_stacks;    /* by node: the index plus 1 */
    struct map other_stacks;          /* the same by roots and node */
    VECTOR(struct passed_place) last; /* the last stack, from its root */
    struct map remembered;            /* by one hash of a stack: half of another, and the index */
};

static void tallier_deinit(struct tallier *tallier) {
    selection_deinit(&tallier->selection);
    free(tallier->places.items);
    free(tallier->marks.items);
    free(tallier->known.items);
    map_deinit(&tallier->roots);
    free(tallier->first_stacks.items);
    map_deinit(&tallier->other_stacks);
    free(tallier->last.items);
    map_deinit(&tallier->remembered);
}

static struct label_run labels_of(struct tallier *tallier, struct label_run *run, struct frame_list frames) {
    if (!run->count) {
        run->first = (uint32_t)tallier->known.count;
        tallier->hooks.labeller(tallier->hooks.report, frames, &tallier->known);
        run->count = (uint32_t)tallier->known.count - run->first;
    }
    return *run;
}

static uint32_t label_of_mark(struct tallier *tallier, uint32_t name) {
    struct frame frame = frame_mark(name);
    struct label_run run = labels_of(tallier, vector_at(&tallier->marks, name), (struct frame_list){&frame, 1});
    return tallier->known.items[run.first];
}

static uint32_t descend(struct tallier *tallier, uint32_t node, const struct place *place) {
    struct frame_list frames = place->frames;
    if (tallier->tally->options->omits_inlined)
        frames.count = 1;
    struct label_run run = labels_of(tallier, vector_at(&tallier->places, place->number), frames);
    return label_tree_extend(&tallier->tally->tree, node, tallier->known.items + run.first, run.count);
}

/* Each step down the tree waits for the one before it, and these loads need not. */
static void prefetch_labels(const struct tallier *tallier, const struct place *const *places, size_t count) {
    for (size_t i = count; i--;)
        if (places[i]->number < tallier->places.count)
            __builtin_prefetch(tallier->known.items + tallier->places.items[places[i]->number].first);
}

/* A sample often has the callers of the one before it. */
static uint32_t node_of(struct tallier *tallier, struct stack stack) {
    vector_reserve(&tallier->last, stack.depth);
    struct passed_place *last = tallier->last.items;
    size_t depth = 0;
    while (depth < stack.depth && depth < tallier->last.count &&
           last[depth].place == stack.places[stack.depth - 1 - depth])
        depth++;
    prefetch_labels(tallier, stack.places, stack.depth - depth);
    uint32_t node = depth ? last[depth - 1].node : 0;
    for (; depth < stack.depth; depth++) {
        const struct place *place = stack.places[stack.depth - 1 - depth];
        node = descend(tallier, node, place);
        last[depth] = (struct passed_place){place, node};
    }
    tallier->last.count = depth;
    return node;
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

static uint32_t roots_of(struct tallier *tallier, const struct sample *sample) {
    uint32_t process = root_name(tallier->tally->options, &sample->process);
    uint32_t thread = tallier->hooks.has_threads ? sample->thread.name : 0;
    union map_value *known = must_insert(&tallier->roots, (uint64_t)process << 32 | thread);
    if (!known->number) {
        uint32_t labels[2] = {label_of_mark(tallier, process)};
        if (tallier->hooks.has_threads)
            labels[1] = label_of_mark(tallier, thread);
        known->number = 1 + pool_add(&tallier->tally->roots, labels, (1 + tallier->hooks.has_threads) * sizeof *labels);
    }
    return (uint32_t)known->number - 1;
}

static uint32_t add_stack(struct tally *tally, struct tally_entry entry) {
    vector_push(&tally->stacks, entry);
    return (uint32_t)tally->stacks.count;
}

static uint32_t find_stack(struct tallier *tallier, uint32_t roots, struct stack stack) {
    struct tally *tally = tallier->tally;
    struct tally_entry entry = {.roots = roots, .node = node_of(tallier, stack)};
    uint32_t *first = vector_at(&tallier->first_stacks, entry.node);
    if (!*first)
        *first = add_stack(tally, entry);
    if (tally->stacks.items[*first - 1].roots == entry.roots)
        return *first - 1;
    union map_value *other = must_insert(&tallier->other_stacks, (uint64_t)entry.roots << 32 | entry.node);
    if (!other->number)
        other->number = add_stack(tally, entry);
    return (uint32_t)other->number - 1;
}

/* In a large tree each branch misses the processor's cache, so there a stack is known again by 96 bits of hash. */
static uint32_t stack_of(struct tallier *tallier, const struct sample *sample) {
    uint32_t roots = roots_of(tallier, sample);
    struct stack stack = sample->stack;
    if (tallier->tally->tree.nodes.count < LARGE_TREE)
        return find_stack(tallier, roots, stack);
    uint64_t key = hash_combine(1, roots), check = hash_combine(key, stack.depth);
    for (size_t i = 0; i < stack.depth; i++) {
        key = hash_combine(key, (uintptr_t)stack.places[i]);
        check = hash_combine(check, (uintptr_t)stack.places[stack.depth - 1 - i]);
    }
    union map_value *known = must_insert(&tallier->remembered, key);
    if (!known->number || known->number >> 32 != check >> 32)
        known->number = check >> 32 << 32 | find_stack(tallier, roots, stack);
    return (uint32_t)known->number;
}

static void count_sample(void *argument, const struct sample *sample) {
    struct tallier *tallier = argument;
    struct tally *tally = tallier->tally;
    uint32_t number = stack_of(tallier, sample);
    add_count(&tally->stacks.items[number].count, sample);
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
    return tally_init_with(tally, profile, options, &(struct tally_hooks){has_threads, labeller, NULL, report, false},
                           error);
}

bool tally_init_with(struct tally *tally, struct profile *profile, const struct report_options *options,
                     const struct tally_hooks *hooks, struct error *error) {
    *tally = (struct tally){.options = options};
    label_tree_init(&tally->tree);
    AUTO(tallier)
    struct tallier tallier = {.tally = tally, .hooks = *hooks};
    if (!selection_init(&tallier.selection, &options->selection, profile, error))
        return false;
    tally->event = tallier.selection.event;
    tally->counts_weight = tallier.selection.counts_weight;
    struct sample_visitor visitor = {
        .visit = count_sample, .argument = &tallier, .prefers_stack_order = hooks->takes_any_order};
    selection_visit(&tallier.selection, profile, &visitor);
    if (!tally->total.samples && !options->selection.is_secondary)
        warn_of_nothing(profile, tally->event, options);
    return true;
}

void tally_deinit(struct tally *tally) {
    pool_deinit(&tally->roots);
    label_tree_deinit(&tally->tree);
    free(tally->stacks.items);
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

struct tally_stack tally_stack(const struct tally *tally, size_t index, struct label_path *path) {
    struct tally_entry entry = tally->stacks.items[index];
    struct pool_entry roots = tally->roots.entries.items[entry.roots];
    vector_at(&path->labels, roots.size / sizeof(uint32_t) - 1);
    memcpy(path->labels.items, roots.data, roots.size);
    label_path_move(path, &tally->tree, entry.node);
    return (struct tally_stack){path->labels.items, path->labels.count, entry.count,
                                tally->counts_weight ? entry.count.period : entry.count.samples};
}
