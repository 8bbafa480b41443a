/* Packs the workspaces that have no follower, in a process of its own: those of followers that were killed, and the
 * rounds that a follower could not pack. `now` is by clock_now. */
#pragma once

#include "capture/monitor/archive.h"
#include "capture/monitor/backoff.h"
#include "capture/monitor/errand.h"
#include "capture/monitor/options.h"

/* The members are private. */
struct rescue {
    const struct monitor_options *options;
    const struct archive *archive;
    struct errand errand;
    struct backoff backoff; /* its pause is 0 unless the last pass has left something */
    uint64_t next_look;
    bool has_told_of_loss;
};

void rescue_init(struct rescue *rescue, const struct monitor_options *options, const struct archive *archive);

/* It never waits. */
void rescue_step(struct rescue *rescue, uint64_t now);

static inline void rescue_look_soon(struct rescue *rescue) {
    rescue->next_look = 0;
}

/* Tries all that is left once more, for a limited time. `signals` is from signals_open. */
void rescue_finish(struct rescue *rescue, int signals);
