/* One recorder's use of the agent in a running JVM, which others may be using too. */
#pragma once

#include "capture/jvm/jvm.h"

struct tenancy;

struct tenancy_options {
    const char *agent_options;
    bool keeps_files; /* the user has named their folder, so they stay there */
    /* For the copy until it has a destination. With it, a thread copies the files as they grow, and the agent frees
     * what has been copied. NULL if not. */
    const char *scratch_folder;
    /* Is told what the user should know at once, as one line. */
    void (*notify)(const char *format, ...) __attribute__((format(printf, 1, 2)));
    bool is_endless; /* it is "monitor", which does not come back for files that it could not copy */
};

/* Starts the agent, or joins a running one. It borrows the JVM. After a failure the JVM is as it was. */
struct tenancy *tenancy_begin(struct jvm *jvm, const struct tenancy_options *options, struct error *error);

/* Brings the copy of the agent's folder, in `destination`, up to date. It is cheap enough to be called ten times a
 * second, and leaves a copy that readers can use as it is. It tells the user when the agent stops writing, and why. It
 * waits for the JVM only to ask for new files, after the copy has fallen behind. */
bool tenancy_copy(struct tenancy *tenancy, const char *destination, struct error *error);

/* In place of that, if it is endless. The copy then names what ran from `needed_from` on, by perf's clock, and drops
 * what it can of earlier times. */
bool tenancy_follow(struct tenancy *tenancy, const char *destination, uint64_t needed_from, struct error *error);

enum tenancy_company { TENANCY_ALONE, TENANCY_WITH_RECORDERS, TENANCY_WITH_USER };

/* Now and then, if it is endless. It cleans up after recorders that were killed. Unless the agent's files are the
 * user's, it has them renewed once they have grown enough. */
enum tenancy_company tenancy_tend(struct tenancy *tenancy);

/* Until when the copy accounts for the threads' time with `wall`; 0 if it never has. */
uint64_t tenancy_last_tick(struct tenancy *tenancy);

/* False once the JVM has exited, or somebody has detached the agent. */
bool tenancy_has_agent(const struct tenancy *tenancy);

/* Leaves, and frees the tenancy. The last to leave detaches an agent that a recorder started, and removes its files
 * once they are copied. `destination` is NULL if nothing was recorded. False only if the copy is incomplete. */
bool tenancy_end(struct tenancy *tenancy, const char *destination, struct error *error);
