/* The table is a history, because an unloaded or redefined class's memory goes to others. */
#include "profile/symbols/interpreted.h"

static int compare_tables(const void *left, const void *right) {
    const struct dump_table *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->methods.at, b->methods.at);
}

static void build_history(struct store *store, struct dump_index *dump) {
    vector_sort(&dump->tables, compare_tables);
    vector_for_each (table, &dump->tables) {
        struct cursor rest = table->methods;
        for (struct sidecar_method stored; sidecar_next_method(&rest, &stored);) {
            struct sidecar_method *method = pool_allocate(&store->memory, sizeof *method);
            *method = stored;
            history_put(&dump->methods, &store->memory, stored.address, 1, table->time, method);
            history_put(&dump->methods, &store->memory, stored.bytecodes, stored.size, table->time, method);
        }
    }
    dump->tables.count = 0;
}

static const struct sidecar_method *find(struct store *store, struct dump_index *dump, uint64_t address,
                                         uint64_t time) {
    if (dump->tables.count)
        build_history(store, dump);
    const struct history_entry *entry = dump->is_timed ? history_find(&dump->methods, address, time, &PERIOD_ALWAYS)
                                                       : history_find_only(&dump->methods, address);
    return entry ? entry->value : NULL;
}

const struct sidecar_method *interpreted_by_address(struct store *store, struct dump_index *dump, uint64_t address,
                                                    uint64_t time) {
    const struct sidecar_method *method = find(store, dump, address, time);
    return method && method->address == address ? method : NULL;
}

const struct sidecar_method *interpreted_by_bytecode(struct store *store, struct dump_index *dump, uint64_t address,
                                                     uint64_t time) {
    const struct sidecar_method *method = find(store, dump, address, time);
    return method && interpreted_has_bytecode(method, address) ? method : NULL;
}

static struct sidecar_frame find_line(const struct sidecar_method *method, uint64_t index) {
    struct sidecar_frame found = {.method = method->number}, next = found;
    struct cursor lines = method->lines;
    for (uint64_t start; sidecar_next_line(&lines, &start, &next) && start <= index;)
        found = next;
    return found;
}

const struct location *interpreted_location(struct locations *locations, const struct location *interpreter,
                                            const struct sidecar_method *method, uint64_t bytecode) {
    bool has_line = interpreted_has_bytecode(method, bytecode);
    uint64_t index = has_line ? bytecode - method->bytecodes : UINT16_MAX;
    union map_value *slot = must_insert(&locations->interpreted, (uint64_t)(uintptr_t)method << 14 ^ index);
    if (slot->pointer)
        return slot->pointer;
    struct sidecar_frame stored =
        has_line ? find_line(method, index) : (struct sidecar_frame){.method = method->number};
    struct frame frame;
    if (!code_frames_stored(locations->store, interpreter->code->dump, &stored, &frame) || !frame.file)
        return interpreter;
    frame.kind = FRAME_INTERPRETED;
    struct location *location = locations_add(locations, LOCATION_GENERATED, &frame);
    slot->pointer = location;
    location->code = interpreter->code;
    location->place.is_named = true;
    return location;
}
