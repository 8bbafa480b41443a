/* A part counts as its whole if any pack says so. And events whose names differ only in perf's modifiers become the
 * parts of a new one with the plain name, since that name leads to each of them in its own pack. perf adds modifiers
 * by itself, as in "page-faults:u" for an ordinary user. */
#include "profile/pack/event_join.h"

#include "base/cleanup.h"

/* The wholes that have one plain name and one unit. */
struct name_group {
    size_t first;                      /* in the catalog */
    size_t whole;                      /* the new event; 0 until there is one */
    const struct pack_file *last_pack; /* that has one of them */
    bool has_several;
    bool is_ambiguous; /* one pack has two of them, so they measure different things */
};

struct joining {
    struct catalog *catalog;
    struct pool keys;
    VECTOR(struct name_group) groups; /* by key */
};

static void joining_deinit(struct joining *joining) {
    pool_deinit(&joining->keys);
    free(joining->groups.items);
}

/* It shortens the way for the next call. */
static size_t final_whole(struct catalog *catalog, size_t event) {
    struct sample_event *events = catalog->events.items;
    while (events[event].whole != event) {
        catalog_join_event(catalog, event, events[events[event].whole].whole);
        event = events[event].whole;
    }
    return event;
}

static void join_parts(struct catalog *catalog, const struct pack_file *file) {
    vector_for_each (event, &file->events) {
        size_t whole = final_whole(catalog, file->events.items[event->whole].in_profile);
        catalog_join_event(catalog, final_whole(catalog, event->in_profile), whole);
    }
}

/* A tracepoint's name has a colon too, but a word follows it. */
static int plain_length(const char *name) {
    const char *colon = strrchr(name, ':');
    bool has_modifiers = colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDW")];
    return (int)(has_modifiers ? (size_t)(colon - name) : strlen(name));
}

static struct name_group *group_of(struct joining *joining, size_t whole) {
    const struct sample_event *event = &joining->catalog->events.items[whole];
    AUTO_FREE char *key = must_format("%s %d %d %.*s", event->unit, event->counts_weight, event->is_snapshot,
                                      plain_length(event->name), event->name);
    return vector_at(&joining->groups, pool_add_text(&joining->keys, key));
}

static void enter_wholes(struct joining *joining, const struct pack_file *file) {
    for (size_t i = 0; i < file->events.count; i++) {
        if (file->events.items[i].whole != i)
            continue;
        size_t whole = final_whole(joining->catalog, file->events.items[i].in_profile);
        struct name_group *group = group_of(joining, whole);
        if (!group->last_pack)
            group->first = whole;
        group->has_several |= group->first != whole;
        group->is_ambiguous |= group->last_pack == file;
        group->last_pack = file;
    }
}

static void join_by_name(struct joining *joining, size_t index) {
    struct catalog *catalog = joining->catalog;
    struct name_group *group = group_of(joining, index);
    if (!group->has_several || group->is_ambiguous)
        return;
    if (!group->whole) {
        struct sample_event whole = catalog->events.items[index];
        AUTO_FREE char *name = must(strndup(whole.name, (size_t)plain_length(whole.name)));
        bool is_named_quantity = !strcmp(whole.quantity, whole.name);
        whole.name = store_text(&catalog->store, store_string(&catalog->store, name));
        whole.quantity = is_named_quantity ? whole.name : whole.quantity;
        group->whole = catalog_add_event(catalog, whole);
    }
    catalog->events.items[group->whole].is_cpu &= catalog->events.items[index].is_cpu;
    catalog_join_event(catalog, index, group->whole);
}

void event_join(struct catalog *catalog, const struct pack_files *files) {
    AUTO(joining) struct joining joining = {.catalog = catalog};
    vector_for_each (file, files) {
        join_parts(catalog, file);
    }
    vector_for_each (file, files) {
        enter_wholes(&joining, file);
    }
    size_t stored_count = catalog->events.count;
    for (size_t i = 0; i < stored_count; i++)
        if (catalog->events.items[i].whole == i)
            join_by_name(&joining, i);
    for (size_t i = 0; i < stored_count; i++)
        catalog_join_event(catalog, i, final_whole(catalog, i));
}
