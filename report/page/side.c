/* Times are kept to the millisecond until there are too many for a page; then the steps grow. No weight is lost. */
#include "report/page/side.h"

enum { MOST_ENTRIES = 1500000, MILLISECOND = 1000000 };

static int compare_entries(const void *left, const void *right) {
    const struct page_entry *a = left, *b = right;
    if (a->stack != b->stack)
        return COMPARE(a->stack, b->stack);
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->time, b->time);
}

/* The entries must be in order. */
static void merge_entries(struct page_side *side, uint64_t step) {
    struct page_entry *entries = side->entries.items;
    size_t kept = 0;
    for (size_t i = 0; i < side->entries.count; i++) {
        struct page_entry entry = entries[i];
        entry.time /= step / side->step;
        if (kept && !compare_entries(&entries[kept - 1], &entry))
            entries[kept - 1].weight += entry.weight;
        else
            entries[kept++] = entry;
    }
    side->entries.count = kept;
    side->step = step;
}

/* 1, 2, 10, 20, 100 and so on: each divides the next, and the cells of the page's charts. */
static uint64_t next_step(uint64_t step) {
    uint64_t digit = step;
    while (digit >= 10)
        digit /= 10;
    return step * (digit == 1 ? 2 : 5);
}

/* Where the stacks themselves are too many, coarser times would not help: the charts keep a hundred steps. */
static void shrink(struct page_side *side) {
    const struct profile_outline *outline = profile_outline(side->profile);
    uint64_t coarsest = (outline->last_time - outline->first_time) / MILLISECOND / 100;
    vector_sort(&side->entries, compare_entries);
    merge_entries(side, side->step);
    while (side->entries.count > MOST_ENTRIES * 2 / 3 && next_step(side->step) <= coarsest)
        merge_entries(side, next_step(side->step));
    side->merge_at = side->entries.count + side->entries.count / 2;
    if (side->merge_at < MOST_ENTRIES)
        side->merge_at = MOST_ENTRIES;
}

static void label_frames(void *argument, struct frame_list frames, struct tally_labels *labels) {
    struct page_side *side = argument;
    for (const struct frame *frame = frames.items; frame < frames.items + frames.count; frame++)
        vector_push(labels, page_tables_add_label(side->tables, side->profile, side->tally.options, frame));
}

static uint32_t thread_of(struct page_side *side, const struct sample *sample) {
    uint32_t process = side->tally.options->omits_pids ? sample->process.program : sample->process.title;
    union map_value *known = must_insert(&side->threads, (uint64_t)process << 32 | sample->thread.name);
    if (!known->number)
        known->number = 1 + page_tables_add_thread(side->tables, profile_text(side->profile, process),
                                                   profile_text(side->profile, sample->thread.name));
    return (uint32_t)known->number - 1;
}

static void take_sample(void *argument, const struct sample *sample, uint32_t stack) {
    struct page_side *side = argument;
    if (side->entries.count == side->merge_at)
        shrink(side);
    uint64_t start = profile_outline(side->profile)->first_time;
    bool has_time = sample->time != UINT64_MAX && sample->time > start;
    struct page_entry entry = {.stack = stack, .thread = thread_of(side, sample)};
    entry.time = has_time ? (sample->time - start) / MILLISECOND / side->step : 0;
    entry.weight = side->tally.counts_weight ? sample->weight : 1;
    vector_push(&side->entries, entry);
    must_insert(&side->processes, sample->process.number);
}

bool page_side_init(struct page_side *side, struct page_tables *tables, struct profile *profile,
                    const struct report_options *options, struct error *error) {
    *side = (struct page_side){.tables = tables, .profile = profile, .merge_at = MOST_ENTRIES, .step = 1};
    struct tally_hooks hooks = {options->by_thread, label_frames, take_sample, side, .takes_any_order = true};
    return tally_init_with(&side->tally, profile, options, &hooks, error);
}

void page_side_deinit(struct page_side *side) {
    tally_deinit(&side->tally);
    free(side->entries.items);
    map_deinit(&side->threads);
    map_deinit(&side->processes);
}

void page_side_settle(struct page_side *side, uint64_t step, const uint32_t *numbers) {
    for (size_t i = 0; i < side->entries.count; i++)
        side->entries.items[i].stack = numbers[side->entries.items[i].stack];
    vector_sort(&side->entries, compare_entries);
    merge_entries(side, step);
}
