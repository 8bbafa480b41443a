/* Keeps the agent's files, and the copy of them, in proportion to the code that is alive. */
#pragma once

#include "capture/sharing/collection.h"

/* A zeroed struct has seen no renewal. */
struct renewal {
    uint64_t least_size; /* of the files when they were new */
    uint64_t least_time; /* when that was, by clock_now */
    bool is_asked;
    bool is_under_way; /* the agent has new files, and is filling them */
    uint64_t end_time; /* from which they are enough; 0 if the copy holds no older ones */
};

/* Brings the copy up to date, and drops the older files from it unless times from before `end_time` are needed. */
bool renewal_update(struct renewal *renewal, const struct lodging *lodging, struct collection *collection,
                    const char *destination, uint64_t needed_from, struct error *error);

/* A renewal costs the JVM as much as an attach, so the files may double first. Those of a JVM that is warming up
 * double with code that is alive, so for the first minutes they may double twice. */
uint64_t renewal_due_size(const struct renewal *renewal, uint64_t now);

void renewal_ask_if_due(struct renewal *renewal, const struct lodging *lodging, const struct collection *collection);
