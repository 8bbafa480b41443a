/* Stacks of labels as one tree, in which a stack is a node. */
#pragma once

#include "base/memory.h"

struct label_node {
    uint32_t parent, label;
};

/* Node 0 is the empty stack. A node's number is above its parent's. */
struct label_tree {
    VECTOR(struct label_node) nodes;
    struct map branches; /* by parent and label: the children that do not come right after their parent */
};

/* The labels from the root to a node. A zeroed struct is at the root. */
struct label_path {
    VECTOR(uint32_t) labels; /* after any that its owner has put first */
    VECTOR(uint32_t) nodes;
    VECTOR(uint32_t) climbed;
};

struct label_step {
    uint32_t label;
    bool is_last; /* of its stack */
};

/* `compare` orders two steps that differ. */
struct label_order {
    int (*compare)(const void *argument, struct label_step a, struct label_step b);
    const void *argument;
};

void label_tree_init(struct label_tree *tree);
void label_tree_deinit(struct label_tree *tree);

/* The node that these labels lead to from `node`. */
uint32_t label_tree_extend(struct label_tree *tree, uint32_t node, const uint32_t *labels, size_t count);

/* `ranks` has a number for each node. Those that are not 0 become their stacks' places in the order. */
void label_tree_rank(const struct label_tree *tree, struct label_order order, uint32_t *ranks);

/* It takes time only for the labels that change. */
void label_path_move(struct label_path *path, const struct label_tree *tree, uint32_t node);
void label_path_deinit(struct label_path *path);
