/* Sorts pairs of a key and an index without comparing them. For the tool alone. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct radix_pair {
    uint32_t key, index;
};

/* Those with the same key keep their order. */
void radix_sort(struct radix_pair *pairs, size_t count);

/* Sorts the pairs, one for each item, and returns the items in that order. It frees the old array. */
void *radix_arrange(void *items, size_t item_size, struct radix_pair *pairs, size_t count);
