/* Each side is sorted by the ranks in its tree. Only to merge the sides are whole stacks compared. */
#include "report/tally_walk.h"

#include "base/cleanup.h"

struct sorting {
    const struct tally *tally;
    struct label_order order;
};

static int compare_roots(const void *left, const void *right, void *argument) {
    const struct sorting *sorting = argument;
    const uint32_t *a = sorting->tally->roots.entries.items[*(const uint32_t *)left].data;
    const uint32_t *b = sorting->tally->roots.entries.items[*(const uint32_t *)right].data;
    if (a == b)
        return 0;
    size_t i = a[0] == b[0];
    return sorting->order.compare(sorting->order.argument, (struct label_step){a[i], false},
                                  (struct label_step){b[i], false});
}

static void sort_by_roots(struct radix_pair *stacks, const struct tally *tally, struct label_order order) {
    size_t count = tally->roots.entries.count;
    AUTO_FREE uint32_t *sorted = must(calloc(count + 1, sizeof *sorted));
    AUTO_FREE uint32_t *ranks = must(calloc(count + 1, sizeof *ranks));
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = i;
    qsort_r(sorted, count, sizeof *sorted, compare_roots, &(struct sorting){tally, order});
    for (uint32_t i = 0; i < count; i++)
        ranks[sorted[i]] = i;
    for (size_t i = 0; i < tally->stacks.count; i++)
        stacks[i].key = ranks[tally->stacks.items[stacks[i].index].roots];
    radix_sort(stacks, tally->stacks.count);
}

static struct radix_pair *sort_stacks(const struct tally *tally, struct label_order order) {
    AUTO_FREE uint32_t *ranks = must(calloc(tally->tree.nodes.count, sizeof *ranks));
    vector_for_each (entry, &tally->stacks) {
        ranks[entry->node] = 1;
    }
    label_tree_rank(&tally->tree, order, ranks);
    struct radix_pair *stacks = must(calloc(tally->stacks.count + 1, sizeof *stacks));
    for (uint32_t i = 0; i < tally->stacks.count; i++)
        stacks[i] = (struct radix_pair){ranks[tally->stacks.items[i].node], i};
    radix_sort(stacks, tally->stacks.count);
    if (tally->roots.entries.count > 1)
        sort_by_roots(stacks, tally, order);
    return stacks;
}

void tally_walk_add(struct tally_walk *walk, const struct tally *tally) {
    walk->sides[walk->side_count] =
        (struct tally_walk_side){.tally = tally, .order = sort_stacks(tally, walk->order), .is_here = true};
    walk->side_count++;
}

void tally_walk_deinit(struct tally_walk *walk) {
    for (size_t i = 0; i < walk->side_count; i++) {
        free(walk->sides[i].order);
        label_path_deinit(&walk->sides[i].path);
    }
    free(walk->labels.items);
}

/* After the last, its stack is empty. */
static void advance(struct tally_walk_side *side) {
    side->stack = (struct tally_stack){0};
    if (side->next == side->tally->stacks.count)
        return;
    side->index = side->order[side->next].index;
    side->stack = tally_stack(side->tally, side->index, &side->path);
    side->next++;
}

static size_t shared_depth(const struct tally_stack *stack, const uint32_t *labels, size_t depth) {
    size_t shared = 0;
    while (shared < stack->depth && shared < depth && stack->labels[shared] == labels[shared])
        shared++;
    return shared;
}

/* An empty one comes last. */
static int compare_stacks(const struct tally_walk *walk, const struct tally_stack *a, const struct tally_stack *b) {
    if (!a->depth || !b->depth)
        return COMPARE(b->depth, a->depth);
    size_t i = shared_depth(a, b->labels, b->depth);
    if (i == a->depth && i == b->depth)
        return 0;
    if (i == a->depth || i == b->depth)
        i--;
    return walk->order.compare(walk->order.argument, (struct label_step){a->labels[i], i + 1 == a->depth},
                               (struct label_step){b->labels[i], i + 1 == b->depth});
}

bool tally_walk_next(struct tally_walk *walk) {
    for (size_t i = 0; i < walk->side_count; i++)
        if (walk->sides[i].is_here)
            advance(&walk->sides[i]);
    int order = compare_stacks(walk, &walk->sides[0].stack, &walk->sides[1].stack);
    const struct tally_stack *stack = &walk->sides[order > 0].stack;
    if (!stack->depth)
        return false;
    walk->sides[0].is_here = order <= 0;
    walk->sides[1].is_here = order >= 0;
    walk->kept = shared_depth(stack, walk->labels.items, walk->labels.count);
    walk->labels.count = stack->depth;
    vector_reserve(&walk->labels, stack->depth);
    memcpy(walk->labels.items + walk->kept, stack->labels + walk->kept, (stack->depth - walk->kept) * sizeof(uint32_t));
    return true;
}
