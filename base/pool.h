/* Interns strings and other runs of bytes as small numbers. A zeroed struct is an empty pool. For the tool alone. */
#pragma once

#include "base/memory.h"

struct pool_entry {
    const void *data; /* stays in place, is aligned for any integer, and has a zero byte after it */
    size_t size;
};

struct pool {
    VECTOR(struct pool_entry) entries; /* numbered from 0, in the order of first use */
    struct map numbers;
    VECTOR(uint8_t *) chunks;
    size_t chunk_used, chunk_size;
};

void pool_deinit(struct pool *pool);
uint32_t pool_add(struct pool *pool, const void *data, size_t size);

/* Zeroed memory that lasts as long as the pool, and is not interned. */
void *pool_allocate(struct pool *pool, size_t size) __attribute__((returns_nonnull));

/* A copy of the bytes, in such memory. */
static inline void *pool_copy(struct pool *pool, const void *data, size_t size) {
    void *copy = pool_allocate(pool, size);
    if (size)
        memcpy(copy, data, size);
    return copy;
}

static inline uint32_t pool_add_text(struct pool *pool, const char *text) {
    return pool_add(pool, text, strlen(text));
}

static inline const char *pool_text(const struct pool *pool, uint32_t number) {
    return pool->entries.items[number].data;
}
