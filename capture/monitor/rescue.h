/* Packs what followers left when they were killed, one workspace at a time and in a process of its own. */
#pragma once

#include "capture/monitor/archive.h"
#include "capture/monitor/errand.h"
#include "capture/monitor/options.h"

/* Set the first two fields, and zero the rest. */
struct rescue {
    const struct monitor_options *options;
    const struct archive *archive;
    struct errand errand;
    uint64_t next_look; /* by clock_now */
};

/* It never waits. */
void rescue_step(struct rescue *rescue);

static inline void rescue_look_soon(struct rescue *rescue) {
    rescue->next_look = 0;
}

/* Returns when nothing is left. */
void rescue_finish(struct rescue *rescue);
