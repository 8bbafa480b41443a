/* A place lies in the store with its frames right after it. Two with the same hash take neighbouring keys. */
#include "profile/pack/shared_places.h"

void shared_places_deinit(struct shared_places *shared) {
    map_deinit(&shared->by_hash);
}

static size_t size_of(struct frame_list frames) {
    return frames.count * sizeof *frames.items;
}

static bool are_alike(const struct place *a, const struct place *b) {
    return a->is_named == b->is_named && a->frames.count == b->frames.count &&
           !memcmp(a->frames.items, b->frames.items, size_of(a->frames));
}

static struct place *copy_place(struct store *store, const struct place *wanted) {
    struct place *place = pool_allocate(&store->memory, sizeof *place + size_of(wanted->frames));
    *place = store_new_place(store);
    place->frames.items = memcpy(place + 1, wanted->frames.items, size_of(wanted->frames));
    place->frames.count = wanted->frames.count;
    place->is_named = wanted->is_named;
    return place;
}

static const struct place *find(struct shared_places *shared, struct store *store, const struct place *wanted,
                                uint64_t key) {
    for (;; key++) {
        union map_value *known = must_insert(&shared->by_hash, key);
        if (!known->pointer)
            known->pointer = copy_place(store, wanted);
        if (are_alike(known->pointer, wanted))
            return known->pointer;
    }
}

void shared_places_find(struct shared_places *shared, struct store *store, const struct place *wanted, size_t count,
                        const struct place **found) {
    uint64_t keys[SHARED_PLACES_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        keys[i] = hash_bytes(wanted[i].is_named, wanted[i].frames.items, size_of(wanted[i].frames)) >> 1;
        map_prefetch(&shared->by_hash, keys[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const struct place *likely = map_get(&shared->by_hash, keys[i]).pointer;
        if (likely) {
            __builtin_prefetch(likely);
            __builtin_prefetch((const struct frame *)(likely + 1) + 1);
        }
    }
    for (size_t i = 0; i < count; i++)
        found[i] = find(shared, store, &wanted[i], keys[i]);
}
