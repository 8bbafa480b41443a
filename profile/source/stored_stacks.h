/* The stacks and classes that the agent's samples refer to, as places. */
#pragma once

#include "profile/symbols/locations.h"

/* Set the first two fields, and zero the rest. */
struct stored_stacks {
    struct locations *locations;
    struct dump_index *dump;
    VECTOR(struct stored_stack) all; /* by rising number */
    struct pool frames;              /* each distinct struct sidecar_frame */
    VECTOR(const struct place *) frame_places;
    struct map class_marks;              /* by the word's first letter and the class */
    VECTOR(const struct place *) places; /* of the last stack that was asked for */
};

void stored_stacks_deinit(struct stored_stacks *stacks);

/* Takes a stacks record. */
void stored_stacks_read(struct stored_stacks *stacks, const struct sidecar_record *record);

/* The stack with this number, and then the mark. It lasts until the next call. */
struct stack stored_stacks_get(struct stored_stacks *stacks, uint32_t number, const struct place *end);

/* These last as long as the profile. The second is "[WORD CLASS]", or "[WORD ?]" if the class is not defined. */
const struct place *stored_stacks_mark(struct stored_stacks *stacks, const char *text);
const struct place *stored_stacks_class_mark(struct stored_stacks *stacks, const char *word, uint32_t class);
