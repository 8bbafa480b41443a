/* Takes the place of perf's recording where there is no perf. It has no samples, and lists the JVMs, so that a reader
 * finds their agents' files as it does in any other recording. */
#pragma once

#include "base/pool.h"
#include "format/perf_file.h"

/* A zeroed struct has not begun, and may be given to all functions. The members are private, but for `pid`. */
struct roster {
    pid_t pid; /* the process that it began with */
    int fd;
    const char *name;
    struct perf_event event;
    char *folder;            /* where new JVMs put their agents' folders, or NULL */
    struct pool names;       /* of those */
    VECTOR(bool) is_settled; /* by name: it needs no further look */
    bool has_failed;
    struct error failure;
};

/* Starts the file, and describes this process as it is now. It borrows the descriptor and its name. */
bool roster_begin(struct roster *roster, int fd, const char *name, pid_t pid, struct error *error);
void roster_deinit(struct roster *roster);

/* From now on, each agent's folder that appears in this one is a JVM of the recording. */
void roster_watch(struct roster *roster, const char *folder);

/* Adds those that have appeared, also if their JVMs have ended. A failure is kept for roster_end. */
void roster_update(struct roster *roster);

/* The last update. False if the file lacks a JVM. */
bool roster_end(struct roster *roster, struct error *error);
