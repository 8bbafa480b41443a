/* A part is known by its name, as in "cpu_atom/cycles/P", or by the kind of core in its attribute. */
#include "profile/source/perf_hybrid.h"

#include "base/cleanup.h"

/* An event's name, taken apart. */
struct part {
    const char *core; /* the name of the unit that counts; empty if only the attribute tells */
    int core_length;
    uint32_t core_type; /* that unit's number, or 0 */
    const char *base;
    int base_length;
    const char *modifiers;
    int modifiers_length;
};

/* The parts that measure the same thing. */
struct set {
    size_t first, whole; /* in the catalog; `whole` is 0 until there is a second part */
};

struct joiner {
    struct catalog *catalog;
    struct pool keys;        /* what the parts of a set have in common */
    VECTOR(struct set) sets; /* by key */
    struct pool members;     /* a key's number, and a kind of core that its set has */
};

static void joiner_deinit(struct joiner *joiner) {
    pool_deinit(&joiner->keys);
    free(joiner->sets.items);
    pool_deinit(&joiner->members);
}

/* As the kernel's drivers name the units of Intel's, Arm's and Apple's cores. */
static bool starts_with_core(const char *name) {
    static const char *const prefixes[] = {"cpu_", "armv", "apple_"};
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
        if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
            return strchr(name, '/') != NULL;
    return false;
}

/* False if it is not an event of one kind of core. perf puts modifiers before the closing slash or after it. */
static bool parse_part(const struct perf_event *event, struct part *part) {
    bool is_generic = event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE;
    *part = (struct part){.core = event->name, .base = event->name};
    if (is_generic)
        part->core_type = (uint32_t)(event->attr.config >> 32);
    if (starts_with_core(event->name)) {
        part->core_length = (int)strcspn(event->name, "/");
        part->base += part->core_length + 1;
    }
    part->base_length = (int)strcspn(part->base, part->core_length ? ":/" : ":");
    part->modifiers = part->base + part->base_length;
    part->modifiers += strspn(part->modifiers, ":/");
    part->modifiers_length = (int)strcspn(part->modifiers, "/");
    return part->core_length || part->core_type;
}

/* The modifiers are left out, because the cores may differ in how precise they can be. */
static uint32_t key_of(struct joiner *joiner, const struct part *part, const struct perf_event_attr *attr) {
    AUTO_FREE char *key =
        must_format("%d %d %.*s", (int)attr->exclude_user, (int)attr->exclude_kernel, part->base_length, part->base);
    return pool_add_text(&joiner->keys, key);
}

/* False if the set has a part for that kind of core already. */
static bool add_member(struct joiner *joiner, uint32_t key, const struct part *part) {
    AUTO_FREE char *member = must_format("%u %u %.*s", key, part->core_type, part->core_length, part->core);
    size_t known = joiner->members.entries.count;
    return pool_add_text(&joiner->members, member) == known;
}

static size_t add_whole(struct catalog *catalog, const struct part *part) {
    AUTO_FREE char *text = must_format("%.*s%s%.*s", part->base_length, part->base, part->modifiers_length ? ":" : "",
                                       part->modifiers_length, part->modifiers);
    const char *name = store_text(&catalog->store, store_string(&catalog->store, text));
    return catalog_add_event(catalog, (struct sample_event){.name = name, .quantity = name, .unit = "count"});
}

static void join(struct joiner *joiner, const struct perf_event *event, size_t index) {
    struct part part;
    if (!parse_part(event, &part))
        return;
    uint32_t key = key_of(joiner, &part, &event->attr);
    if (!add_member(joiner, key, &part))
        return;
    if (key == joiner->sets.count) {
        vector_push(&joiner->sets, (struct set){.first = index});
        return;
    }
    struct set *set = vector_at(&joiner->sets, key);
    if (!set->whole) {
        set->whole = add_whole(joiner->catalog, &part);
        catalog_join_event(joiner->catalog, set->first, set->whole);
    }
    catalog_join_event(joiner->catalog, index, set->whole);
}

void perf_hybrid_join(struct catalog *catalog, const struct perf_file *file, size_t first_event) {
    AUTO(joiner) struct joiner joiner = {.catalog = catalog};
    for (size_t i = 0; i < file->events.count; i++)
        join(&joiner, &file->events.items[i], first_event + i);
}
