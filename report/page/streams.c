/* Sorted stacks are a walk through their tree. A frame has few callees, so a step down is named by its place among
 * those that have followed the same label, which is nearly always one small byte. */
#include "report/page/streams.h"

#include "base/cleanup.h"

enum { DROPPED, ADDED, CHOICES, NEWS };
enum { COUNTS, THREADS, TIMES, WEIGHTS };

struct sorted_stack {
    const uint32_t *labels;
    size_t depth;
    uint32_t *number; /* where its side wants it */
};

struct walk {
    VECTOR(struct sorted_stack) stacks;
    uint32_t *numbers[PAGE_MOST_SIDES];
    struct map choices;               /* by a label and its follower */
    VECTOR(uint32_t) follower_counts; /* by label */
};

static void walk_deinit(struct walk *walk) {
    free(walk->stacks.items);
    for (size_t i = 0; i < PAGE_MOST_SIDES; i++)
        free(walk->numbers[i]);
    map_deinit(&walk->choices);
    free(walk->follower_counts.items);
}

static size_t shared_depth(const struct sorted_stack *a, const struct sorted_stack *b) {
    size_t depth = 0;
    while (depth < a->depth && depth < b->depth && a->labels[depth] == b->labels[depth])
        depth++;
    return depth;
}

static int compare_stacks(const void *left, const void *right) {
    const struct sorted_stack *a = left, *b = right;
    size_t i = shared_depth(a, b);
    return i < a->depth && i < b->depth ? COMPARE(a->labels[i], b->labels[i]) : COMPARE(a->depth, b->depth);
}

static void append_step(struct walk *walk, struct buffer *set, uint32_t from, uint32_t to) {
    union map_value *choice = must_insert(&walk->choices, (uint64_t)from << 32 | to);
    buffer_append_varint(&set[CHOICES], choice->number);
    if (choice->number)
        return;
    uint32_t *count = vector_at(&walk->follower_counts, from);
    (*count)++;
    choice->number = *count;
    buffer_append_varint(&set[NEWS], to);
}

static void append_stacks(struct page_streams *streams, struct walk *walk) {
    struct buffer *set = streams->sets[0];
    struct sorted_stack last = {0};
    vector_sort(&walk->stacks, compare_stacks);
    for (size_t i = 0; i < walk->stacks.count; i++) {
        struct sorted_stack stack = walk->stacks.items[i];
        size_t kept = shared_depth(&last, &stack);
        if (kept < stack.depth) {
            buffer_append_varint(&set[DROPPED], last.depth - kept);
            buffer_append_varint(&set[ADDED], stack.depth - kept);
            streams->stack_count++;
            streams->node_count += stack.depth - kept;
        }
        for (size_t depth = kept; depth < stack.depth; depth++)
            append_step(walk, set, depth ? stack.labels[depth - 1] : 0, stack.labels[depth]);
        *stack.number = (uint32_t)streams->stack_count - 1;
        last = stack;
    }
}

/* A rise is even, and a fall odd. */
static void append_change(struct buffer *stream, uint64_t from, uint64_t to) {
    buffer_append_varint(stream, to >= from ? 2 * (to - from) : 2 * (from - to) - 1);
}

static void append_entries(struct buffer *set, const struct page_side *side, size_t stack_count) {
    struct page_entry last = {0};
    size_t next = 0;
    for (size_t stack = 0; stack < stack_count; stack++) {
        size_t first = next;
        for (; next < side->entries.count && side->entries.items[next].stack == stack; next++) {
            struct page_entry entry = side->entries.items[next];
            buffer_append_varint(&set[THREADS], entry.thread);
            append_change(&set[TIMES], last.time, entry.time);
            append_change(&set[WEIGHTS], last.weight, entry.weight);
            last = entry;
        }
        buffer_append_varint(&set[COUNTS], next - first);
    }
}

void page_streams_init(struct page_streams *streams, struct page_side *sides, size_t side_count) {
    *streams = (struct page_streams){.node_count = 1};
    AUTO(walk) struct walk walk = {0};
    for (size_t i = 0; i < side_count; i++) {
        const struct tally *tally = &sides[i].tally;
        walk.numbers[i] = must(calloc(tally->counts.count + 1, sizeof(uint32_t)));
        for (size_t j = 0; j < tally->counts.count; j++) {
            struct tally_stack counted = tally_stack(tally, j);
            struct sorted_stack stack = {counted.labels, counted.depth, &walk.numbers[i][j]};
            vector_push(&walk.stacks, stack);
        }
        if (sides[i].step > streams->step)
            streams->step = sides[i].step;
    }
    append_stacks(streams, &walk);
    for (size_t i = 0; i < side_count; i++) {
        page_side_settle(&sides[i], streams->step, walk.numbers[i]);
        append_entries(streams->sets[1 + i], &sides[i], streams->stack_count);
    }
}

void page_streams_deinit(struct page_streams *streams) {
    for (size_t i = 0; i < ARRAY_LENGTH(streams->sets); i++)
        for (size_t j = 0; j < PAGE_STREAMS_IN_A_SET; j++)
            buffer_deinit(&streams->sets[i][j]);
}
