/* The latest answer for each address is kept, so a later pass over the samples seldom needs the dump's tables. */
#include "profile/symbols/interpreted.h"

#include "profile/symbols/dump_tables.h"

struct answer {
    const struct sidecar_method *method; /* NULL if there was none */
    struct period valid;
};

static const struct sidecar_method *find(struct store *store, struct dump_index *dump, uint64_t address,
                                         uint64_t time) {
    struct answer *answer = map_get(&dump->method_answers, address).pointer;
    if (answer && period_holds(answer->valid, time))
        return answer->method;
    if (!answer) {
        answer = pool_allocate(&store->memory, sizeof *answer);
        must_insert(&dump->method_answers, address)->pointer = answer;
    }
    answer->valid = PERIOD_ALWAYS;
    answer->method = dump_tables_method(store, dump, address, time, &answer->valid);
    return answer->method;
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
