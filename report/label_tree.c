/* The new end of a stack is a run of nodes, so only its first needs an entry in the map, and it is read in sequence. */
#include "report/label_tree.h"

#include "base/cleanup.h"

void label_tree_init(struct label_tree *tree) {
    *tree = (struct label_tree){0};
    vector_push(&tree->nodes, (struct label_node){0});
}

void label_tree_deinit(struct label_tree *tree) {
    free(tree->nodes.items);
    map_deinit(&tree->branches);
}

static uint32_t add_node(struct label_tree *tree, struct label_node node) {
    must_succeed(tree->nodes.count < INT32_MAX);
    vector_push(&tree->nodes, node);
    return (uint32_t)tree->nodes.count - 1;
}

static uint32_t child_of(struct label_tree *tree, uint32_t parent, uint32_t label) {
    if (parent + 1 == tree->nodes.count)
        return add_node(tree, (struct label_node){parent, label});
    struct label_node next = tree->nodes.items[parent + 1];
    if (next.parent == parent && next.label == label)
        return parent + 1;
    union map_value *branch = must_insert(&tree->branches, (uint64_t)parent << 32 | label);
    if (!branch->number)
        branch->number = add_node(tree, (struct label_node){parent, label});
    return (uint32_t)branch->number;
}

uint32_t label_tree_extend(struct label_tree *tree, uint32_t node, const uint32_t *labels, size_t count) {
    for (size_t i = 0; i < count; i++)
        node = child_of(tree, node, labels[i]);
    return node;
}

/* A turn is twice a node, for the stacks that go on below it, or that plus 1, for the one that ends there. */
struct ranking {
    const struct label_tree *tree;
    struct label_order order;
    uint32_t *first_turns, *next_turns; /* lists by parent, and their links by turn; 0 ends one */
    VECTOR(uint32_t) pending;           /* the last comes first */
};

static void ranking_deinit(struct ranking *ranking) {
    free(ranking->first_turns);
    free(ranking->next_turns);
    free(ranking->pending.items);
}

static void list_turn(struct ranking *ranking, uint32_t turn) {
    uint32_t *first = &ranking->first_turns[ranking->tree->nodes.items[turn / 2].parent];
    ranking->next_turns[turn] = *first;
    *first = turn;
}

static struct label_step step_of(const struct ranking *ranking, uint32_t turn) {
    return (struct label_step){ranking->tree->nodes.items[turn / 2].label, turn & 1};
}

static int compare_backwards(const void *left, const void *right, void *argument) {
    const struct ranking *ranking = argument;
    const uint32_t *a = left, *b = right;
    return ranking->order.compare(ranking->order.argument, step_of(ranking, *b), step_of(ranking, *a));
}

static void push_turns(struct ranking *ranking, uint32_t parent) {
    size_t start = ranking->pending.count;
    for (uint32_t turn = ranking->first_turns[parent]; turn; turn = ranking->next_turns[turn])
        vector_push(&ranking->pending, turn);
    size_t count = ranking->pending.count - start;
    if (count > 1)
        qsort_r(ranking->pending.items + start, count, sizeof(uint32_t), compare_backwards, ranking);
}

void label_tree_rank(const struct label_tree *tree, struct label_order order, uint32_t *ranks) {
    AUTO(ranking) struct ranking ranking = {.tree = tree, .order = order};
    ranking.first_turns = must(calloc(tree->nodes.count, sizeof(uint32_t)));
    ranking.next_turns = must(calloc(2 * tree->nodes.count, sizeof(uint32_t)));
    for (uint32_t node = (uint32_t)tree->nodes.count - 1; node; node--) {
        if (ranking.first_turns[node])
            list_turn(&ranking, 2 * node);
        if (ranks[node])
            list_turn(&ranking, 2 * node + 1);
    }
    push_turns(&ranking, 0);
    for (uint32_t rank = 0; ranking.pending.count;) {
        ranking.pending.count--;
        uint32_t turn = ranking.pending.items[ranking.pending.count];
        if (turn & 1)
            ranks[turn / 2] = rank++;
        else
            push_turns(&ranking, turn / 2);
    }
}

void label_path_move(struct label_path *path, const struct label_tree *tree, uint32_t node) {
    size_t owned = path->labels.count - path->nodes.count, depth = path->nodes.count;
    path->climbed.count = 0;
    for (;; node = tree->nodes.items[node].parent) {
        while (depth && path->nodes.items[depth - 1] > node)
            depth--;
        if (!node || (depth && path->nodes.items[depth - 1] == node))
            break;
        vector_push(&path->climbed, node);
    }
    path->nodes.count = depth + path->climbed.count;
    path->labels.count = owned + path->nodes.count;
    vector_reserve(&path->nodes, path->nodes.count);
    vector_reserve(&path->labels, path->labels.count);
    for (size_t i = path->climbed.count; i--; depth++) {
        path->nodes.items[depth] = path->climbed.items[i];
        path->labels.items[owned + depth] = tree->nodes.items[path->climbed.items[i]].label;
    }
}

void label_path_deinit(struct label_path *path) {
    free(path->labels.items);
    free(path->nodes.items);
    free(path->climbed.items);
}
