/* A hash map from numbers to numbers or pointers. A zeroed struct is an empty map. The two highest keys count as one.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/hash.h"

union map_value {
    uint64_t number;
    void *pointer;
};

struct map_slot {
    uint64_t key_plus_one; /* 0 marks a free slot */
    union map_value value;
};

struct map {
    struct map_slot *slots;
    size_t capacity, count; /* the capacity is 0 or a power of two */
};

void map_deinit(struct map *map);

/* The key's value, zeroed if the key is new. It is valid until the map changes. NULL if memory ran out. */
union map_value *map_insert(struct map *map, uint64_t key);

void map_remove(struct map *map, uint64_t key);

static inline uint64_t map_stored_key(uint64_t key) {
    return key + (key != UINT64_MAX);
}

static inline size_t map_home(const struct map *map, uint64_t key_plus_one) {
    return hash_combine(key_plus_one >> 32, key_plus_one) & (map->capacity - 1);
}

/* The slot that holds the key, or the free one where it belongs. The map must have slots. */
static inline struct map_slot *map_probe(const struct map *map, uint64_t key_plus_one) {
    size_t i = map_home(map, key_plus_one);
    while (map->slots[i].key_plus_one && map->slots[i].key_plus_one != key_plus_one)
        i = (i + 1) & (map->capacity - 1);
    return &map->slots[i];
}

/* The key's value, or zero. */
static inline union map_value map_get(const struct map *map, uint64_t key) {
    return map->count ? map_probe(map, map_stored_key(key))->value : (union map_value){0};
}

/* Starts to fetch the key's slot, for a look-up that will come soon. */
static inline void map_prefetch(const struct map *map, uint64_t key) {
    if (map->count)
        __builtin_prefetch(&map->slots[map_home(map, map_stored_key(key))]);
}

#define map_for_each(slot, map)                                                                                        \
    for (struct map_slot *slot = (map)->slots; slot && slot < (map)->slots + (map)->capacity; slot++)                  \
        if (slot->key_plus_one)

/* For a cache: sets the key's number, after emptying a map that has `most` entries. If memory ran out, it is not set.
 */
void map_remember(struct map *map, size_t most, uint64_t key, uint64_t number);
