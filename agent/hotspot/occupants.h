/* Looks in the code cache for what has become of a piece of code, as HotSpot's events tell of that late. Nothing here
 * calls the JVM. */
#pragma once

#include "agent/hotspot/blobs.h"

struct occupant_layout {
    struct blob_layout blobs;
    struct vm_field is_used;           /* of HeapBlock */
    struct vm_field compile_id, state; /* of nmethod */
    bool is_known;
};

/* What tells a blob from others that have had its place. */
struct occupant {
    uintptr_t header; /* 0 if it is not known */
    int32_t size;
    int32_t compile_id; /* 0 for a stub */
};

enum occupant_fate {
    OCCUPANT_PRESENT,  /* or nothing is known of it */
    OCCUPANT_FREED,    /* and no other blob has any of its code's addresses */
    OCCUPANT_REPLACED, /* or it may be */
};

void occupant_layout_init(struct occupant_layout *layout, const struct vm *vm);

/* The address must be that of an event under way. */
struct occupant occupant_at(const struct occupant_layout *layout, uint64_t address, bool is_method);

/* The range is that of its code. */
enum occupant_fate occupant_find_fate(const struct occupant_layout *layout, const struct occupant *occupant,
                                      uint64_t start, uint64_t size);

/* Whether a method that is present takes no more calls. That is so from the redefinition of any method in it. */
bool occupant_is_retired(const struct occupant_layout *layout, const struct occupant *occupant);
