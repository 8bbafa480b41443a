/* The JVMs that run here, in containers too. It only reads /proc and their counters, so none of them notices. */
#pragma once

#include "capture/jvm/jvm.h"

struct census_entry {
    struct jvm jvm; /* not inspected: it may be one that cannot be attached to */
    char *name;     /* as in format/main_name.h; where that is not known, the process's name */
};

struct census {
    struct census_entry *items; /* by pid */
    size_t count, capacity;
};

/* Of the processes that may not be looked into, it takes those called java. Call deinit after a failure too. */
bool census_init(struct census *census, struct error *error);
void census_deinit(struct census *census);

/* The same for one process. False if it is no JVM; otherwise the caller frees the name. */
bool census_find(struct census_entry *entry, pid_t pid);

/* Visits every process, in rising order. */
bool census_visit_pids(void (*visit)(void *argument, pid_t pid), void *argument, struct error *error);
