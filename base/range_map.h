/* Disjoint address ranges in order, each with a value. A zeroed struct is an empty map. */
#pragma once

#include "base/map.h"

struct range {
    uint64_t start, end; /* the end is exclusive */
    union map_value value;
};

struct range_map {
    struct range_leaf_link *leaves;
    size_t leaf_count, leaf_capacity;
};

void range_map_deinit(struct range_map *map);

/* The first range that ends after the address, or NULL. It is valid until the map changes. */
const struct range *range_map_next(const struct range_map *map, uint64_t address);

/* Clears [start, end), trimming the ranges that reach into it. Fails only if it must split one and memory ran out. */
bool range_map_erase(struct range_map *map, uint64_t start, uint64_t end);

/* Lays the range over whatever was there. Fails only if memory ran out. */
bool range_map_put(struct range_map *map, struct range range);

/* The first range that shares an address with [start, end), or NULL. */
static inline const struct range *range_map_overlap(const struct range_map *map, uint64_t start, uint64_t end) {
    const struct range *range = start < end ? range_map_next(map, start) : NULL;
    return range && range->start < end ? range : NULL;
}

static inline const struct range *range_map_find(const struct range_map *map, uint64_t address) {
    return range_map_overlap(map, address, address + 1);
}
