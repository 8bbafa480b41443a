/* Memory follows the objects that are alive at one time, not all that ever were. */
#include "profile/source/survivor_set.h"

void survivor_set_deinit(struct survivor_set *set) {
    free(set->living.items);
    map_deinit(&set->places);
    *set = (struct survivor_set){0};
}

static void keep(struct survivor_set *set, const struct survivor_entry *entry) {
    union map_value *place = must_insert(&set->places, entry->id);
    if (!place->number)
        place->number = set->living.count + 1;
    *vector_at(&set->living, place->number - 1) = *entry;
}

static void drop(struct survivor_set *set, uint64_t id) {
    uint64_t place = map_get(&set->places, id).number;
    if (!place)
        return;
    set->living.count--;
    struct survivor_entry last = set->living.items[set->living.count];
    set->living.items[place - 1] = last;
    must_insert(&set->places, last.id)->number = place;
    map_remove(&set->places, id);
}

void survivor_set_apply(struct survivor_set *set, const struct survivor_entry *entry) {
    switch (entry->news) {
    case SURVIVORS_RESET:
        survivor_set_deinit(set);
        break;
    case SURVIVORS_COLLECTED:
        set->has_seen_collection = true;
        break;
    case SURVIVOR_KEPT:
        keep(set, entry);
        break;
    case SURVIVOR_GONE:
        drop(set, entry->id);
        break;
    }
}
