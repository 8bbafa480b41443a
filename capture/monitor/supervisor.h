/* Keeps a follower running for each JVM that it is given, for as long as that JVM lives. `now` is by clock_now. */
#pragma once

#include "capture/monitor/follower.h"

/* Set `shared`, and zero the rest. */
struct supervisor {
    struct follower_shared shared;
    VECTOR(struct supervised_jvm) jvms;
    bool has_recorded; /* a follower has attached to its JVM, and has ended since */
};

void supervisor_deinit(struct supervisor *supervisor);

/* Its first follower starts at the next step. */
void supervisor_add(struct supervisor *supervisor, const struct census_entry *entry);

/* Takes the outcome of the followers that have ended, and starts those that are due. It never waits. True if one has
 * ended that may have left a workspace. */
bool supervisor_step(struct supervisor *supervisor, uint64_t now);

/* Ends the followers, and detaches the agents of those that have crashed. */
void supervisor_finish(struct supervisor *supervisor);
