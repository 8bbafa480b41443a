/* Resolves one address, in one process at one time, to its frames. Each answer is worked out once. */
#pragma once

#include "profile/symbols/code_frames.h"
#include "profile/symbols/kernel.h"
#include "profile/symbols/processes.h"
#include "profile/symbols/saved_names.h"

enum location_kind {
    LOCATION_UNMAPPED,
    LOCATION_ANONYMOUS, /* generated code of which nothing is known */
    LOCATION_IN_GAP,    /* the same, because the agent was not writing */
    LOCATION_GENERATED,
    LOCATION_PERF_MAP,
    LOCATION_NATIVE,
    LOCATION_KERNEL,
    LOCATION_MARK,
    LOCATION_STAND_IN, /* an interpreted frame in a finished recording */
};

/* A place, with what the resolver knows of it. */
struct location {
    struct place place;
    uint64_t address;
    struct period valid;
    struct location *other; /* at this address, at another time */
    union {
        struct dump_code *code; /* LOCATION_GENERATED, and the last one known for LOCATION_IN_GAP */
        struct image *image;    /* LOCATION_NATIVE */
    };
    uint64_t offset; /* in that code or file; in the kernel, the address that was looked up */
    enum location_kind kind;
    bool is_return;
    bool ends_virtual_thread; /* below it, the stack is the carrier's, or on the heap */
};

/* Leaf first. */
struct location_stack {
    const struct location **items;
    size_t count, capacity;
};

struct locations {
    struct store *store;
    struct saved_names *saved;
    struct images *images;
    struct kernel *kernel;
    bool skips_symbols; /* native and kernel frames get no names, for a reader that needs none */
    struct map in_kernel;
    struct map interpreted; /* by method and bytecode index */
    struct map marks;       /* by name */
};

void locations_deinit(struct locations *locations);

/* The results last as long as the store. A return address is taken for the call before it. */
const struct location *locations_in_kernel(struct locations *locations, uint64_t address, bool is_return);
const struct location *locations_resolve(struct locations *locations, struct process *process, uint64_t address,
                                         bool is_return, uint64_t time);

/* A frame that is no code. The name is among the store's strings. */
const struct location *locations_mark(struct locations *locations, uint32_t name);

/* A new location with a copy of this frame, if that is not NULL. */
struct location *locations_add(struct locations *locations, enum location_kind kind, const struct frame *frame);

/* Whether it is in generated code whose outermost frame is of this kind. */
static inline bool location_is_generated(const struct location *location, enum frame_kind kind) {
    return location->kind == LOCATION_GENERATED && location->place.frames.items[0].kind == kind;
}

static inline uint64_t locations_key(uint64_t address, bool is_return) {
    return (address << 2 >> 1) | is_return;
}

static inline const struct location *locations_in_process(struct locations *locations, struct process *process,
                                                          uint64_t address, bool is_return, uint64_t time) {
    const struct location *known = map_get(&process->locations, locations_key(address, is_return)).pointer;
    return known && known->address == address && period_holds(known->valid, time)
               ? known
               : locations_resolve(locations, process, address, is_return, time);
}
