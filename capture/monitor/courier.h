/* Sends the archive's packs to the endpoint, oldest first, one at a time and each from a process of its own. `now` is
 * by clock_now. */
#pragma once

#include "capture/monitor/archive.h"
#include "capture/monitor/errand.h"
#include "capture/monitor/options.h"

/* Set the first two fields, and zero the rest. */
struct courier {
    const struct monitor_options *options;
    const struct archive *archive;
    VECTOR(struct waiting_pack) packs; /* those that were waiting at the last look, oldest first */
    size_t current;                    /* the one that is being sent */
    bool takes_newest;                 /* since the last one was put aside */
    struct errand errand;
    unsigned failures;   /* in a row */
    int told_outcome;    /* the last failure that the user was told of; 0 once they know that it is over */
    uint64_t next_try;   /* by clock_now */
    uint64_t not_before; /* the same, as far as the receiver has asked for it */
    struct error said;   /* the last that the user was told of a pack that is done with */
};

/* The outcomes of its process, beside those of send_once. */
enum {
    COURIER_NOTHING_TO_SEND = 100, /* the pack has been deleted, or has no samples */
    COURIER_MAYBE_REJECTED,        /* for its content, or else any pack would be */
};

void courier_deinit(struct courier *courier);

/* Takes the outcome of the last pack, and starts on the next if that is due. It never waits. */
void courier_step(struct courier *courier, uint64_t now);

/* Sends what it can in a few seconds, and says what is left. `signals` is from signals_open. */
void courier_finish(struct courier *courier, int signals);
