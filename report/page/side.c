/* Times are kept to the millisecond until there are too many for a page; then the steps grow. No weight is lost. */
#include "report/page/side.h"

#include "base/cleanup.h"
#include "base/radix.h"

enum { MOST_ENTRIES = 1500000, MILLISECOND = 1000000 };
enum { STEP_OF_A_MINUTE = 60000, MINUTES_IN_A_DAY = 1440 };

static int compare_entries(const void *left, const void *right) {
    const struct page_entry *a = left, *b = right;
    if (a->stack != b->stack)
        return COMPARE(a->stack, b->stack);
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->time, b->time);
}

static void sort_by_stack(struct page_side *side) {
    size_t count = side->entries.count;
    AUTO_FREE struct radix_pair *order = must(calloc(count + 1, sizeof *order));
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct radix_pair){side->entries.items[i].stack, i};
    side->entries.items = radix_arrange(side->entries.items, sizeof(struct page_entry), order, count);
    side->entries.capacity = count;
}

static void sort_entries(struct page_side *side) {
    sort_by_stack(side);
    struct page_entry *entries = side->entries.items;
    for (size_t first = 0, end = 0; first < side->entries.count; first = end) {
        while (end < side->entries.count && entries[end].stack == entries[first].stack)
            end++;
        qsort(entries + first, end - first, sizeof *entries, compare_entries);
    }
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

/* 1, 2, 10, 20, 100 and so on up to 20 seconds, and then the same in minutes: each divides the next. */
static uint64_t next_step(uint64_t step) {
    if (3 * step == STEP_OF_A_MINUTE)
        return STEP_OF_A_MINUTE;
    uint64_t digit = step < STEP_OF_A_MINUTE ? step : step / STEP_OF_A_MINUTE;
    while (digit >= 10)
        digit /= 10;
    return step * (digit == 1 ? 2 : 5);
}

/* Where the stacks themselves are too many, coarser times would not help. The charts keep a hundred steps, and a day
 * its minutes. */
static uint64_t coarsest_step(const struct profile_outline *outline) {
    uint64_t length = (outline->last_time - outline->first_time) / MILLISECOND;
    if (length / MINUTES_IN_A_DAY > STEP_OF_A_MINUTE)
        return length / MINUTES_IN_A_DAY;
    return length / 100 < STEP_OF_A_MINUTE ? length / 100 : STEP_OF_A_MINUTE;
}

static void shrink(struct page_side *side) {
    uint64_t coarsest = coarsest_step(profile_outline(side->profile));
    sort_entries(side);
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
    sort_entries(side);
    merge_entries(side, step);
}
