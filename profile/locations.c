/* A wrong frame is worse than a missing one: where the files leave any doubt, the address stays unnamed. */
#include "profile/locations.h"

#include <strings.h>

#include "profile/generated.h"

void locations_deinit(struct locations *locations) {
    map_deinit(&locations->in_kernel);
    map_deinit(&locations->marks);
    map_deinit(&locations->interpreted);
}

static void set_frame(struct locations *locations, struct location *location, struct frame frame) {
    location->frames =
        (struct frame_list){memcpy(pool_allocate(&locations->context->memory, sizeof frame), &frame, sizeof frame), 1};
}

struct location *locations_add(struct locations *locations, enum location_kind kind, const struct frame *frame) {
    struct location *location = pool_allocate(&locations->context->memory, sizeof *location);
    *location = (struct location){.valid = PERIOD_ALWAYS, .number = locations->count++, .kind = kind};
    if (frame)
        set_frame(locations, location, *frame);
    return location;
}

const struct location *locations_mark(struct locations *locations, uint32_t name) {
    union map_value *slot = must_insert(&locations->marks, name);
    if (!slot->pointer)
        slot->pointer = locations_add(locations, LOCATION_MARK, &(struct frame){name, name, 0, 0, FRAME_MARK});
    return slot->pointer;
}

const struct location *locations_in_kernel(struct locations *locations, uint64_t address, bool is_return) {
    union map_value *slot = must_insert(&locations->in_kernel, locations_key(address, is_return));
    struct location *location = slot->pointer;
    if (location && location->address == address)
        return location;
    const char *symbol = locations->skips_symbols ? NULL : kernel_symbol(locations->kernel, address - is_return);
    struct frame frame = frame_named(locations->context, FRAME_KERNEL, symbol ? symbol : "[kernel]");
    location = slot->pointer = locations_add(locations, LOCATION_KERNEL, &frame);
    location->address = address;
    location->is_named = symbol;
    return location;
}

/* A forked process has its parent's memory as it was at the fork, but for what it has mapped since. */
static const struct history_entry *find_mapping(struct process **process, uint64_t address, uint64_t *time,
                                                struct period *valid) {
    const struct history_entry *entry;
    struct period fixed = PERIOD_ALWAYS;
    while (!(entry = history_find(&(*process)->mappings, address, *time, valid)) && (*process)->parent) {
        *time = (*process)->start_time;
        *process = (*process)->parent;
        valid = &fixed;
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
    set_frame(locations, location,
              locations->skips_symbols
                  ? (struct frame){.kind = FRAME_NATIVE}
                  : images_frame(locations->images, mapping->image, location->offset, &location->is_named));
}

static bool is_continuation_base(const char *name) {
    return !strcmp(name, "cont_returnBarrier") || !strcasecmp(name, "Cont thaw return barrier") ||
           (strstr(name, "Continuation") && strstr(name, "enterSpecial(") && strstr(name, "internal"));
}

static void resolve_generated(struct locations *locations, struct location *location, struct process *process,
                              uint64_t time, struct period *valid) {
    bool is_timed = process->dumps.count && process->dumps.items[0]->is_timed;
    const struct history_entry *entry = is_timed ? history_find(&process->code, location->address, time, valid)
                                                 : history_find_only(&process->code, location->address);
    if (entry) {
        location->code = entry->value;
        location->offset = location->address - entry->start;
        location->is_named = !dump_is_in_gap(location->code->dump, time, valid);
        location->kind = location->is_named ? LOCATION_GENERATED : LOCATION_IN_GAP;
        if (location->is_named)
            location->frames = code_frames_at(locations->context, location->code, location->offset);
        location->ends_virtual_thread = location->is_named && is_continuation_base(location->code->name);
        return;
    }
    const char *symbol =
        location->kind == LOCATION_ANONYMOUS ? generated_perf_map_symbol(process, location->address) : NULL;
    if (symbol) {
        location->kind = LOCATION_PERF_MAP;
        location->is_named = true;
        set_frame(locations, location, frame_of_symbol(locations->context, symbol, process->is_jvm));
    }
}

static struct location *resolve(struct locations *locations, struct process *process, uint64_t address, bool is_return,
                                uint64_t time) {
    struct location *location = locations_add(locations, LOCATION_UNMAPPED, NULL);
    location->address = address;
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
    if (!location->is_named)
        set_frame(locations, location, frame_named(locations->context, FRAME_NATIVE, "[unknown]"));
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
    return slot->pointer = location;
}
