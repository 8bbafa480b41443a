/* A wrong frame is worse than a missing one: where the files leave any doubt, the address stays unnamed. */
#include "profile/symbols/locations.h"

#include "profile/symbols/generated.h"
#include "profile/symbols/stub_names.h"

void locations_deinit(struct locations *locations) {
    map_deinit(&locations->in_kernel);
    map_deinit(&locations->marks);
    map_deinit(&locations->interpreted);
}

static void set_frame(struct locations *locations, struct location *location, struct frame frame) {
    location->place.frames = (struct frame_list){pool_copy(&locations->store->memory, &frame, sizeof frame), 1};
}

struct location *locations_add(struct locations *locations, enum location_kind kind, const struct frame *frame) {
    struct location *location = pool_allocate(&locations->store->memory, sizeof *location);
    *location = (struct location){.place = store_new_place(locations->store), .valid = PERIOD_ALWAYS, .kind = kind};
    if (frame)
        set_frame(locations, location, *frame);
    return location;
}

const struct location *locations_mark(struct locations *locations, uint32_t name) {
    union map_value *slot = must_insert(&locations->marks, name);
    struct frame frame = frame_mark(name);
    if (!slot->pointer)
        slot->pointer = locations_add(locations, LOCATION_MARK, &frame);
    return slot->pointer;
}

static const char *name_in(const struct symbols *table, uint64_t address) {
    const struct symbol *symbol = symbols_find(table, address);
    return symbol ? symbol->name : NULL;
}

/* Saved names are the same on every machine, so others are looked for only where the user points to them. */
static const char *name_in_kernel(struct locations *locations, uint64_t address) {
    const struct symbols *saved = saved_names_table(locations->saved, (struct names_key){NAMES_OF_KERNEL, 0, ""});
    const char *name = saved ? name_in(saved, address) : NULL;
    if (name || (saved && !locations->kernel->kallsyms))
        return name;
    return kernel_symbol(locations->kernel, address);
}

static bool name_in_file(struct locations *locations, struct image *image, uint64_t offset, struct frame *frame) {
    const struct symbols *saved =
        saved_names_table(locations->saved, (struct names_key){NAMES_OF_FILE, image->identity, image->path});
    const char *name = saved ? name_in(saved, offset) : NULL;
    const struct frame *function = NULL;
    if (!name && (!saved || locations->images->symfs))
        function = images_function(locations->images, image, offset);
    *frame = function ? *function : images_frame(locations->images, image, name);
    return function || name;
}

static const char *name_in_perf_map(struct locations *locations, struct process *process, uint64_t address) {
    const struct symbols *saved =
        saved_names_table(locations->saved, (struct names_key){NAMES_OF_PERF_MAP, process->pid, ""});
    return saved ? name_in(saved, address) : generated_perf_map_symbol(process, address);
}

const struct location *locations_in_kernel(struct locations *locations, uint64_t address, bool is_return) {
    union map_value *slot = must_insert(&locations->in_kernel, locations_key(address, is_return));
    struct location *location = slot->pointer;
    if (location && location->address == address)
        return location;
    const char *symbol = locations->skips_symbols ? NULL : name_in_kernel(locations, address - is_return);
    struct frame frame = frames_named(locations->store, FRAME_KERNEL, symbol ? symbol : "[kernel]");
    location = locations_add(locations, LOCATION_KERNEL, &frame);
    slot->pointer = location;
    location->address = address;
    location->offset = address - is_return;
    location->place.is_named = symbol;
    return location;
}

/* A forked process has its parent's memory as it was at the fork, but for what it has mapped since. */
static const struct history_entry *find_mapping(struct process **process, uint64_t address, uint64_t *time,
                                                struct period *valid) {
    const struct history_entry *entry = history_find(&(*process)->mappings, address, *time, valid);
    while (!entry && (*process)->parent) {
        *time = (*process)->start_time;
        *process = (*process)->parent;
        entry = history_find(&(*process)->mappings, address, *time, &PERIOD_ALWAYS);
    }
    return entry;
}

static void resolve_native(struct locations *locations, struct location *location, const struct history_entry *entry,
                           bool is_return) {
    const struct mapping *mapping = entry->value;
    location->kind = LOCATION_NATIVE;
    location->image = mapping->image;
    /* The call may be its function's last instruction. */
    location->offset = location->address - entry->start + mapping->file_offset - is_return;
    struct frame frame = {.kind = FRAME_NATIVE};
    if (!locations->skips_symbols)
        location->place.is_named = name_in_file(locations, mapping->image, location->offset, &frame);
    set_frame(locations, location, frame);
}

static void resolve_generated(struct locations *locations, struct location *location, struct process *process,
                              uint64_t time, struct period *valid) {
    bool is_timed = process->dumps.count && process->dumps.items[0]->is_timed;
    const struct history_entry *entry = is_timed ? history_find(&process->code, location->address, time, valid)
                                                 : history_find_only(&process->code, location->address);
    if (entry) {
        location->code = entry->value;
        location->offset = location->address - entry->start;
        location->place.is_named = !dump_index_is_in_gap(location->code->dump, time, valid);
        location->kind = location->place.is_named ? LOCATION_GENERATED : LOCATION_IN_GAP;
        if (location->place.is_named)
            location->place.frames = code_frames_at(locations->store, location->code, location->offset);
        location->ends_virtual_thread =
            location->place.is_named && stub_names_role(location->code->name) == STUB_CONTINUATION_BASE;
        return;
    }
    const char *symbol =
        location->kind == LOCATION_ANONYMOUS ? name_in_perf_map(locations, process, location->address) : NULL;
    if (symbol) {
        location->kind = LOCATION_PERF_MAP;
        location->place.is_named = true;
        set_frame(locations, location, frames_of_symbol(locations->store, symbol, process->is_jvm));
    }
}

static void resolve_stand_in(struct locations *locations, struct location *location) {
    struct frame frame;
    location->kind = LOCATION_STAND_IN;
    location->place.is_named = true;
    if (!saved_names_stand_in(locations->saved, locations->store, location->address, &frame))
        frame = frames_named(locations->store, FRAME_INTERPRETED, "Interpreter");
    set_frame(locations, location, frame);
}

static struct location *resolve(struct locations *locations, struct process *process, uint64_t address, bool is_return,
                                uint64_t time) {
    struct location *location = locations_add(locations, LOCATION_UNMAPPED, NULL);
    location->address = address;
    location->is_return = is_return;
    if (stand_in_is_at(address)) {
        resolve_stand_in(locations, location);
        return location;
    }
    struct process *owner = process;
    uint64_t owner_time = time;
    const struct history_entry *entry = find_mapping(&owner, address, &owner_time, &location->valid);
    if (entry && ((const struct mapping *)entry->value)->image) {
        resolve_native(locations, location, entry, is_return);
        return location;
    }
    location->kind = entry ? LOCATION_ANONYMOUS : LOCATION_UNMAPPED;
    if (owner == process || process->dumps.count)
        resolve_generated(locations, location, process, time, &location->valid);
    else
        resolve_generated(locations, location, owner, owner_time, &PERIOD_ALWAYS);
    if (!location->place.is_named)
        set_frame(locations, location, frames_named(locations->store, FRAME_NATIVE, "[unknown]"));
    return location;
}

const struct location *locations_resolve(struct locations *locations, struct process *process, uint64_t address,
                                         bool is_return, uint64_t time) {
    union map_value *slot = must_insert(&process->locations, locations_key(address, is_return));
    struct location *first = slot->pointer, *location = first, *previous = NULL;
    for (; location && (location->address != address || !period_holds(location->valid, time));
         location = location->other)
        previous = location;
    if (location && !previous)
        return location;
    /* Samples are stored nearly in the order of time, so the answer moves to the front. */
    if (location)
        previous->other = location->other;
    else
        location = resolve(locations, process, address, is_return, time);
    location->other = first;
    slot->pointer = location;
    return location;
}
