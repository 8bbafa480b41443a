/* The places of all of a profile's packs, each once. */
#pragma once

#include "profile/store.h"

/* A zeroed struct has none. */
struct shared_places {
    struct map by_hash;
};

void shared_places_deinit(struct shared_places *shared);

/* For each of these places, whose numbers do not count, the profile's one that is like it. Taking several at once lets
 * their cache misses overlap. */
enum { SHARED_PLACES_AT_ONCE = 16 };
void shared_places_find(struct shared_places *shared, struct store *store, const struct place *wanted, size_t count,
                        const struct place **found);
