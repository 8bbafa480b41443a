/* Keeps the agent's files, and the copy of them, in proportion to the code that is alive. */
#pragma once

#include "capture/sharing/collection.h"

/* A zeroed struct has seen no renewal. */
struct renewal {
    uint64_t least_size; /* of the files when they were new */
    uint64_t least_time; /* when that was, by clock_now */
    uint64_t last_time;  /* of the renewal to which those two belong, by perf's clock */
};

/* Brings the copy up to date, and drops the older files from it unless times from before the last renewal are needed.
 */
bool renewal_update(struct renewal *renewal, struct collection *collection, const char *destination,
                    uint64_t needed_from, struct error *error);

/* A renewal costs the JVM as much as an attach, so the files may double first. Those of a JVM that is warming up
 * double with code that is alive, so for the first minutes they may double twice. */
uint64_t renewal_due_size(const struct renewal *renewal, uint64_t now);

void renewal_ask_if_due(const struct renewal *renewal, const struct lodging *lodging,
                        const struct collection *collection);
