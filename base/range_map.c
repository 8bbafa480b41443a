/* A sorted array of short sorted leaves: a look-up is two binary searches, and a change moves at most one leaf. */
#include "base/range_map.h"

#include <stdlib.h>
#include <string.h>

enum { LEAF_CAPACITY = 64 };

struct range_leaf_link {
    uint64_t end;         /* of the leaf's last range */
    size_t count;         /* never 0 */
    struct range *ranges; /* LEAF_CAPACITY of them */
};

struct position {
    size_t leaf, index;
};

void range_map_deinit(struct range_map *map) {
    for (size_t i = 0; i < map->leaf_count; i++)
        free(map->leaves[i].ranges);
    free(map->leaves);
    *map = (struct range_map){0};
}

/* Where the first range that ends after the address is; `leaf` is leaf_count if there is none. */
static struct position locate(const struct range_map *map, uint64_t address) {
    struct position at = {0, 0};
    for (size_t high = map->leaf_count; at.leaf < high;) {
        size_t middle = (at.leaf + high) / 2;
        if (map->leaves[middle].end <= address)
            at.leaf = middle + 1;
        else
            high = middle;
    }
    if (at.leaf == map->leaf_count)
        return at;
    const struct range_leaf_link *leaf = &map->leaves[at.leaf];
    for (size_t high = leaf->count - 1; at.index < high;) {
        size_t middle = (at.index + high) / 2;
        if (leaf->ranges[middle].end <= address)
            at.index = middle + 1;
        else
            high = middle;
    }
    return at;
}

const struct range *range_map_next(const struct range_map *map, uint64_t address) {
    struct position at = locate(map, address);
    return at.leaf < map->leaf_count ? &map->leaves[at.leaf].ranges[at.index] : NULL;
}

static void refresh_end(struct range_leaf_link *leaf) {
    leaf->end = leaf->ranges[leaf->count - 1].end;
}

/* Adds an empty leaf, which the caller must fill. */
static bool add_leaf(struct range_map *map, size_t index) {
    if (map->leaf_count == map->leaf_capacity) {
        size_t capacity = 2 * map->leaf_capacity + 1;
        struct range_leaf_link *leaves = realloc(map->leaves, capacity * sizeof *leaves);
        if (!leaves)
            return false;
        map->leaves = leaves;
        map->leaf_capacity = capacity;
    }
    struct range *ranges = malloc(LEAF_CAPACITY * sizeof *ranges);
    if (!ranges)
        return false;
    memmove(&map->leaves[index + 1], &map->leaves[index], (map->leaf_count++ - index) * sizeof *map->leaves);
    map->leaves[index] = (struct range_leaf_link){.ranges = ranges};
    return true;
}

/* Makes room in a full leaf, and moves `at` to where that position now is. */
static bool split_leaf(struct range_map *map, struct position *at) {
    if (!add_leaf(map, at->leaf + 1))
        return false;
    /* Addresses mostly rise, so the last leaf is left full when it is appended to. */
    size_t kept = at->index == LEAF_CAPACITY ? LEAF_CAPACITY : LEAF_CAPACITY / 2;
    struct range_leaf_link *low = &map->leaves[at->leaf], *high = low + 1;
    high->count = LEAF_CAPACITY - kept;
    high->end = low->end;
    memcpy(high->ranges, low->ranges + kept, high->count * sizeof *high->ranges);
    low->count = kept;
    refresh_end(low);
    if (at->index >= kept)
        *at = (struct position){at->leaf + 1, at->index - kept};
    return true;
}

/* The range must lie in a gap. */
static bool insert(struct range_map *map, struct range range) {
    struct position at = locate(map, range.start);
    if (!map->leaf_count) {
        if (!add_leaf(map, 0))
            return false;
    } else if (at.leaf == map->leaf_count) {
        at = (struct position){at.leaf - 1, map->leaves[at.leaf - 1].count};
    }
    if (map->leaves[at.leaf].count == LEAF_CAPACITY && !split_leaf(map, &at))
        return false;
    struct range_leaf_link *leaf = &map->leaves[at.leaf];
    memmove(&leaf->ranges[at.index + 1], &leaf->ranges[at.index], (leaf->count++ - at.index) * sizeof range);
    leaf->ranges[at.index] = range;
    refresh_end(leaf);
    return true;
}

static void remove_at(struct range_map *map, struct position at) {
    struct range_leaf_link *leaf = &map->leaves[at.leaf];
    memmove(&leaf->ranges[at.index], &leaf->ranges[at.index + 1], (--leaf->count - at.index) * sizeof *leaf->ranges);
    if (leaf->count) {
        refresh_end(leaf);
        return;
    }
    free(leaf->ranges);
    memmove(leaf, leaf + 1, (--map->leaf_count - at.leaf) * sizeof *leaf);
}

bool range_map_erase(struct range_map *map, uint64_t start, uint64_t end) {
    while (start < end) {
        struct position at = locate(map, start);
        if (at.leaf == map->leaf_count)
            break;
        struct range *range = &map->leaves[at.leaf].ranges[at.index];
        struct range rest = {end, range->end, range->value};
        if (range->start >= end)
            break;
        if (range->start < start) {
            range->end = start;
            refresh_end(&map->leaves[at.leaf]);
            if (rest.start < rest.end)
                return insert(map, rest);
        } else if (rest.start < rest.end) {
            *range = rest;
        } else {
            remove_at(map, at);
        }
    }
    return true;
}

bool range_map_put(struct range_map *map, struct range range) {
    return range.start >= range.end || (range_map_erase(map, range.start, range.end) && insert(map, range));
}
