/* The thread may have moved to another processor meanwhile, so the two parts can be stored in either order. */
#include "profile/source/perf_deferred.h"

void perf_deferred_deinit(struct perf_deferred *deferred) {
    pool_deinit(&deferred->chains);
    map_deinit(&deferred->by_cookie);
}

void perf_deferred_add(struct perf_deferred *deferred, const struct perf_deferred_chain *chain) {
    uint32_t number = pool_add(&deferred->chains, chain->chain.at, cursor_left(&chain->chain));
    must_insert(&deferred->by_cookie, chain->cookie)->number = (uint64_t)chain->tid << 32 | (number + 1);
}

bool perf_deferred_join(const struct perf_deferred *deferred, struct perf_sample *sample, struct buffer *joined) {
    struct cursor tail = sample->chain;
    size_t size = cursor_left(&tail);
    if (size < 2 * sizeof(uint64_t))
        return true;
    struct cursor kernel_part = cursor_split(&tail, size - 2 * sizeof(uint64_t));
    if (cursor_u64(&tail) != PERF_CONTEXT_DEFERRED)
        return true;
    sample->chain = kernel_part;
    uint64_t found = map_get(&deferred->by_cookie, cursor_u64(&tail)).number;
    if (!found || found >> 32 != sample->tid)
        return false;
    const struct pool_entry *user_part = &deferred->chains.entries.items[(uint32_t)found - 1];
    buffer_clear(joined);
    buffer_append(joined, kernel_part.at, cursor_left(&kernel_part));
    BUFFER_APPEND(joined, uint64_t, PERF_CONTEXT_USER);
    buffer_append(joined, user_part->data, user_part->size);
    must_succeed(!joined->failed);
    sample->chain = cursor_over(joined->data, joined->size);
    return true;
}
