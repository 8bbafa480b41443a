/* Notices the JVMs that run here, each once. */
#pragma once

#include "base/memory.h"
#include "capture/jvm/census.h"

typedef void lookout_taker(void *argument, const struct census_entry *entry);

/* A zeroed struct has seen nothing. */
struct lookout {
    struct sighting_of_process *items; /* by pid */
    size_t count, capacity;
};

void lookout_deinit(struct lookout *lookout);

/* Offers the JVMs that have not been taken yet. It is cheap enough to be called each second. */
bool lookout_look(struct lookout *lookout, lookout_taker *take, void *argument, struct error *error);
