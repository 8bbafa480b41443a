/* The bytes live in large chunks, and a map leads from their hash to their number. */
#include "base/pool.h"

/* Chunks start small and double, so that a pool for each of many processes costs little. */
enum { FIRST_CHUNK = 1 << 10, DOUBLINGS = 8 };

void pool_deinit(struct pool *pool) {
    vector_for_each (chunk, &pool->chunks) {
        free(*chunk);
    }
    free(pool->chunks.items);
    free(pool->entries.items);
    map_deinit(&pool->numbers);
    *pool = (struct pool){0};
}

void *pool_allocate(struct pool *pool, size_t size) {
    size = (size + 7) & ~(size_t)7;
    if (!pool->chunks.count || size > pool->chunk_size - pool->chunk_used) {
        size_t usual = (size_t)FIRST_CHUNK << (pool->chunks.count < DOUBLINGS ? pool->chunks.count : DOUBLINGS);
        pool->chunk_size = size > usual ? size : usual;
        pool->chunk_used = 0;
        vector_push(&pool->chunks, must(calloc(1, pool->chunk_size)));
    }
    pool->chunk_used += size;
    return pool->chunks.items[pool->chunks.count - 1] + pool->chunk_used - size;
}

uint32_t pool_add(struct pool *pool, const void *data, size_t size) {
    data = size ? data : "";
    /* Two runs with the same hash take neighbouring keys. */
    for (uint64_t key = hash_bytes(0, data, size) >> 1;; key++) {
        union map_value *number = must_insert(&pool->numbers, key);
        if (!number->number) {
            must_succeed(pool->entries.count < UINT32_MAX);
            vector_push(&pool->entries, (struct pool_entry){memcpy(pool_allocate(pool, size + 1), data, size), size});
            number->number = pool->entries.count;
        }
        const struct pool_entry *entry = &pool->entries.items[number->number - 1];
        if (entry->size == size && !memcmp(entry->data, data, size))
            return (uint32_t)number->number - 1;
    }
}
