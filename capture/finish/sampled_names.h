/* Collects the names of the sampled addresses in native files, the kernel and perf maps, for the names file. */
#pragma once

#include "profile/symbols/locations.h"

/* A zeroed struct is empty. */
struct sampled_names {
    VECTOR(struct sampled_name) entries;
};

void sampled_names_deinit(struct sampled_names *names);

/* Call it once for each location. Those of other kinds are passed over. */
void sampled_names_add(struct sampled_names *names, const struct process *process, const struct location *location);

/* Appends the tables. */
void sampled_names_append(struct sampled_names *names, const struct store *store, struct buffer *out);
