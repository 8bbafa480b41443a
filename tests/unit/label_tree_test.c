/* The tree of labels and the sort by keys, each beside the plain way to do the same. */
#include "report/label_tree.h"

#include "base/radix.h"
#include "tests/unit/support.h"

enum { STACK_COUNT = 300, MOST_DEPTH = 8 };

struct plain_stack {
    uint32_t labels[MOST_DEPTH], depth, node;
    char text[2 * MOST_DEPTH + 1];
};

/* An end sorts among the labels, as the space before fold's count does. */
static char ending_of(struct label_step step) {
    return step.is_last == (step.label & 1) ? 'x' : 'y';
}

static int compare_steps(UNUSED const void *argument, struct label_step a, struct label_step b) {
    return a.label != b.label ? COMPARE(a.label, b.label) : COMPARE(ending_of(a), ending_of(b));
}

static struct plain_stack add_random_stack(struct label_tree *tree, uint64_t *seed, uint32_t label_count) {
    struct plain_stack stack = {.depth = 1 + (uint32_t)random_below(seed, MOST_DEPTH)};
    for (size_t i = 0; i < stack.depth; i++) {
        stack.labels[i] = (uint32_t)random_below(seed, label_count);
        stack.text[2 * i] = (char)('a' + stack.labels[i]);
        stack.text[2 * i + 1] = ending_of((struct label_step){stack.labels[i], i + 1 == stack.depth});
    }
    size_t half = random_below(seed, stack.depth + 1);
    uint32_t caller = label_tree_extend(tree, 0, stack.labels, half);
    stack.node = label_tree_extend(tree, caller, stack.labels + half, stack.depth - half);
    return stack;
}

TEST(a_node_is_one_stack_and_ranks_as_its_text_does) {
    for (uint64_t round = 0; round < 20; round++) {
        uint64_t seed = round;
        AUTO(label_tree) struct label_tree tree;
        label_tree_init(&tree);
        static struct plain_stack stacks[STACK_COUNT];
        uint32_t ranks[1 + STACK_COUNT * MOST_DEPTH] = {0};
        for (size_t i = 0; i < STACK_COUNT; i++) {
            stacks[i] = add_random_stack(&tree, &seed, 1 + round % 5);
            ranks[stacks[i].node] = 1;
        }
        label_tree_rank(&tree, (struct label_order){compare_steps, NULL}, ranks);
        AUTO(label_path) struct label_path path = {0};
        for (const struct plain_stack *a = stacks; a < stacks + STACK_COUNT; a++) {
            label_path_move(&path, &tree, a->node);
            assert_int_equal(path.labels.count, a->depth);
            assert_memory_equal(path.labels.items, a->labels, a->depth * sizeof *a->labels);
            for (const struct plain_stack *b = stacks; b < a; b++) {
                int order = strcmp(a->text, b->text);
                assert_int_equal(COMPARE(ranks[a->node], ranks[b->node]), COMPARE(order, 0));
            }
        }
    }
}

static int compare_pairs(const void *left, const void *right) {
    const struct radix_pair *a = left, *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->index, b->index);
}

TEST(pairs_are_sorted_by_key_and_otherwise_keep_their_order) {
    static const uint32_t masks[] = {0, 0x3, 0xff00, 0x1ff, 0x81008001, UINT32_MAX};
    uint64_t seed = 1;
    for (size_t i = 0; i < ARRAY_LENGTH(masks); i++) {
        struct radix_pair actual[1000], expected[ARRAY_LENGTH(actual)];
        for (uint32_t j = 0; j < ARRAY_LENGTH(actual); j++)
            actual[j] = (struct radix_pair){(uint32_t)random_below(&seed, 1ULL << 32) & masks[i], j};
        memcpy(expected, actual, sizeof actual);
        qsort(expected, ARRAY_LENGTH(expected), sizeof *expected, compare_pairs);
        radix_sort(actual, ARRAY_LENGTH(actual));
        assert_memory_equal(actual, expected, sizeof actual);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_is_one_stack_and_ranks_as_its_text_does),
        cmocka_unit_test(pairs_are_sorted_by_key_and_otherwise_keep_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
