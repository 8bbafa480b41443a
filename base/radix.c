/* One pass for each byte in which the keys differ, from the lowest. */
#include "base/radix.h"

#include "base/cleanup.h"
#include "base/memory.h"

static void distribute(struct radix_pair *to, const struct radix_pair *from, size_t count, unsigned shift) {
    size_t starts[UINT8_MAX + 2] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(uint8_t)(from[i].key >> shift) + 1]++;
    for (size_t i = 1; i <= UINT8_MAX; i++)
        starts[i] += starts[i - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(uint8_t)(from[i].key >> shift)]++] = from[i];
}

void radix_sort(struct radix_pair *pairs, size_t count) {
    uint32_t differences = 0;
    for (size_t i = 1; i < count; i++)
        differences |= pairs[i].key ^ pairs[0].key;
    if (!differences)
        return;
    AUTO_FREE struct radix_pair *spare = must(calloc(count, sizeof *spare));
    struct radix_pair *sorted = pairs;
    for (unsigned shift = 0; shift < 32; shift += 8) {
        if (!(uint8_t)(differences >> shift))
            continue;
        struct radix_pair *other = sorted == pairs ? spare : pairs;
        distribute(other, sorted, count, shift);
        sorted = other;
    }
    if (sorted != pairs)
        memcpy(pairs, sorted, count * sizeof *pairs);
}

void *radix_arrange(void *items, size_t item_size, struct radix_pair *pairs, size_t count) {
    radix_sort(pairs, count);
    uint8_t *arranged = must(calloc(count + 1, item_size));
    for (size_t i = 0; i < count; i++)
        memcpy(arranged + i * item_size, (const uint8_t *)items + pairs[i].index * item_size, item_size);
    free(items);
    return arranged;
}
