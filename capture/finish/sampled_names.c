/* Sampled addresses that follow each other and have the same name become one range. */
#include "capture/finish/sampled_names.h"

struct sampled_name {
    struct names_key key;
    uint64_t address;
    uint32_t name; /* 0 if it has none */
};

void sampled_names_deinit(struct sampled_names *names) {
    free(names->entries.items);
}

void sampled_names_add(struct sampled_names *names, const struct process *process, const struct location *location) {
    struct sampled_name entry = {.address = location->offset};
    if (location->place.is_named)
        entry.name = location->place.frames.items[0].full_name;
    /* What was not found gets no table, so that a reader looks for it again, and says that it is missing. */
    if (location->kind == LOCATION_NATIVE && location->image->file.elf) {
        entry.key = (struct names_key){NAMES_OF_FILE, location->image->identity, location->image->path};
    } else if (location->kind == LOCATION_KERNEL && entry.name) {
        entry.key = (struct names_key){NAMES_OF_KERNEL, 0, ""};
    } else if (location->kind == LOCATION_PERF_MAP || location->kind == LOCATION_ANONYMOUS) {
        entry.key = (struct names_key){NAMES_OF_PERF_MAP, process->pid, ""};
        entry.address = location->address;
    } else {
        return;
    }
    vector_push(&names->entries, entry);
}

static int compare_keys(const struct names_key *a, const struct names_key *b) {
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    return a->number != b->number ? COMPARE(a->number, b->number) : strcmp(a->text, b->text);
}

static int compare_entries(const void *left, const void *right) {
    const struct sampled_name *a = left, *b = right;
    int order = compare_keys(&a->key, &b->key);
    return order ? order : COMPARE(a->address, b->address);
}

static void append_table(struct buffer *out, const struct store *store, const struct sampled_name *entries,
                         size_t count) {
    size_t offset = names_begin_table(out, entries->key);
    uint64_t end = 0;
    for (size_t first = 0, last = 0; first < count; first = last + 1) {
        last = first;
        while (last + 1 < count && entries[last + 1].name == entries[first].name)
            last++;
        struct names_range range = {entries[first].address, entries[last].address + 1 - entries[first].address,
                                    store_text(store, entries[first].name)};
        if (entries[first].name && range.start >= end)
            names_append_range(out, &end, range);
    }
    record_end(out, offset, 0);
}

void sampled_names_append(struct sampled_names *names, const struct store *store, struct buffer *out) {
    vector_sort(&names->entries, compare_entries);
    const struct sampled_name *entries = names->entries.items;
    for (size_t first = 0, next = 0; first < names->entries.count; first = next) {
        while (next < names->entries.count && !compare_keys(&entries[first].key, &entries[next].key))
            next++;
        append_table(out, store, entries + first, next - first);
    }
}
