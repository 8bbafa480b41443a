/* Turns a workspace's rounds into packs, one at a time and each in a process of its own. `now` is by clock_now. */
#pragma once

#include "capture/monitor/backoff.h"
#include "capture/monitor/errand.h"
#include "capture/monitor/workspace.h"

/* The members are private. */
struct packing {
    struct workspace *workspace;
    struct workspace_packing how;
    size_t index; /* of the round that is being packed */
    struct errand errand;
    struct backoff backoff;
    uint64_t failed_number; /* of the round that failed last */
    unsigned failures;      /* of that round */
};

enum packing_news { PACKING_NO_NEWS, PACKING_WRITTEN, PACKING_FAILED };

/* Borrows the workspace. */
void packing_init(struct packing *packing, struct workspace *workspace, struct workspace_packing how);

static inline bool packing_is_busy(const struct packing *packing) {
    return packing->errand.pid;
}

/* False while it is busy, and during the pause after a failure. */
static inline bool packing_is_due(const struct packing *packing, uint64_t now) {
    return !packing_is_busy(packing) && backoff_is_due(&packing->backoff, now);
}

/* Begins with the oldest round. Until that has ended, the rounds' order and the copy of the agent's files must be left
 * as they are. */
bool packing_start(struct packing *packing, uint64_t now, struct error *error);

/* A round that is packed is dropped. One that has failed stays, or if that keeps happening, is set aside for the
 * rescue. The error is for PACKING_FAILED. */
enum packing_news packing_collect(struct packing *packing, uint64_t now, struct error *error);

/* Kills the process, if it is busy. The round stays. */
void packing_cancel(struct packing *packing);

/* While it is not busy: tries each round that is left once, and waits for that. False, with the last error, if any
 * stays. */
bool packing_finish(struct packing *packing, struct error *error);
