/* Growth and removal for the open-addressed map. */
#include "base/map.h"

#include <stdlib.h>

enum { SMALLEST_PAGE = 4096 };

void map_deinit(struct map *map) {
    free(map->slots);
    *map = (struct map){0};
}

static bool grow(struct map *map) {
    struct map larger = {.capacity = map->capacity ? 2 * map->capacity : 16, .count = map->count};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    /* A fresh page that is read before it is written faults twice, and the second time interrupts other processors. */
    for (size_t i = 0; i < larger.capacity; i += SMALLEST_PAGE / sizeof *larger.slots)
        *(volatile uint64_t *)&larger.slots[i].key_plus_one = 0;
    map_for_each (slot, map) {
        *map_probe(&larger, slot->key_plus_one) = *slot;
    }
    free(map->slots);
    *map = larger;
    return true;
}

union map_value *map_insert(struct map *map, uint64_t key) {
    if (4 * map->count >= 3 * map->capacity && !grow(map))
        return NULL;
    struct map_slot *slot = map_probe(map, map_stored_key(key));
    if (!slot->key_plus_one) {
        slot->key_plus_one = map_stored_key(key);
        map->count++;
    }
    return &slot->value;
}

void map_remove(struct map *map, uint64_t key) {
    struct map_slot *slot = map->count ? map_probe(map, map_stored_key(key)) : NULL;
    if (!slot || !slot->key_plus_one)
        return;
    /* Later entries of the run move back into the hole, so no tombstones build up under churn. */
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(slot - map->slots);
    for (size_t i = (hole + 1) & mask; map->slots[i].key_plus_one; i = (i + 1) & mask) {
        if (((i - map_home(map, map->slots[i].key_plus_one)) & mask) >= ((i - hole) & mask)) {
            map->slots[hole] = map->slots[i];
            hole = i;
        }
    }
    map->slots[hole] = (struct map_slot){0};
    map->count--;
}

void map_remember(struct map *map, size_t most, uint64_t key, uint64_t number) {
    if (map->count >= most)
        map_deinit(map);
    union map_value *slot = map_insert(map, key);
    if (slot)
        slot->number = number;
}
