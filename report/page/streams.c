/* Sorted stacks are a walk through their tree. A frame has few callees, so a step down is named by its place among
 * those that have followed the same label, which is nearly always one small byte. */
#include "report/page/streams.h"

#include "base/cleanup.h"
#include "report/tally_walk.h"

enum { DROPPED, ADDED, CHOICES, NEWS };
enum { COUNTS, THREADS, TIMES, WEIGHTS };

struct walk {
    struct tally_walk stacks;
    uint32_t *numbers[PAGE_MOST_SIDES];
    struct map choices;               /* by a label and its follower */
    VECTOR(uint32_t) follower_counts; /* by label */
};

static void walk_deinit(struct walk *walk) {
    tally_walk_deinit(&walk->stacks);
    for (size_t i = 0; i < PAGE_MOST_SIDES; i++)
        free(walk->numbers[i]);
    map_deinit(&walk->choices);
    free(walk->follower_counts.items);
}

static int compare_steps(UNUSED const void *argument, struct label_step a, struct label_step b) {
    return a.label != b.label ? COMPARE(a.label, b.label) : COMPARE(b.is_last, a.is_last);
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
    struct tally_walk *stacks = &walk->stacks;
    for (size_t last_depth = 0; tally_walk_next(stacks); last_depth = stacks->labels.count) {
        const uint32_t *labels = stacks->labels.items;
        buffer_append_varint(&set[DROPPED], last_depth - stacks->kept);
        buffer_append_varint(&set[ADDED], stacks->labels.count - stacks->kept);
        for (size_t depth = stacks->kept; depth < stacks->labels.count; depth++)
            append_step(walk, set, depth ? labels[depth - 1] : 0, labels[depth]);
        for (size_t i = 0; i < stacks->side_count; i++)
            if (stacks->sides[i].is_here)
                walk->numbers[i][stacks->sides[i].index] = (uint32_t)streams->stack_count;
        streams->stack_count++;
        streams->node_count += stacks->labels.count - stacks->kept;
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
    AUTO(walk) struct walk walk = {.stacks.order.compare = compare_steps};
    for (size_t i = 0; i < side_count; i++) {
        const struct tally *tally = &sides[i].tally;
        walk.numbers[i] = must(calloc(tally->stacks.count + 1, sizeof(uint32_t)));
        tally_walk_add(&walk.stacks, tally);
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
