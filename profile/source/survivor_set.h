/* What a series of survivors records leaves alive. */
#pragma once

#include "base/memory.h"
#include "format/allocations.h"

/* A zeroed struct is empty. */
struct survivor_set {
    VECTOR(struct survivor_entry) living; /* in no particular order */
    struct map places;                    /* by id, to the index in `living`, plus 1 */
    bool has_seen_collection;
};

void survivor_set_deinit(struct survivor_set *set);
void survivor_set_apply(struct survivor_set *set, const struct survivor_entry *entry);
