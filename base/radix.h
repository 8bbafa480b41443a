/* Sorts pairs of a key and an index without comparing them. For the tool alone. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct radix_pair {
    uint32_t key, index;
};

/* Those with the same key keep their order. */
void radix_sort(struct radix_pair *pairs, size_t count);
