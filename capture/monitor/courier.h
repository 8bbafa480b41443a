/* Sends the archive's packs to the endpoint, oldest first, one at a time and each from a process of its own. */
#pragma once

#include "capture/monitor/archive.h"
#include "capture/monitor/errand.h"
#include "capture/monitor/options.h"

/* Set the first two fields, and zero the rest. */
struct courier {
    const struct monitor_options *options;
    const struct archive *archive;
    struct pool names; /* of the packs that were waiting at the last look */
    uint32_t next;     /* among them */
    struct errand errand;
    unsigned failures;   /* in a row, of those that may pass */
    uint64_t next_try;   /* by clock_now */
    uint64_t not_before; /* the same, as far as the receiver has asked for it */
    struct error said;   /* the last that the user was told of a pack that is done with */
};

void courier_deinit(struct courier *courier);

/* Takes the outcome of the last pack, and starts on the next if that is due. It never waits. */
void courier_step(struct courier *courier);

/* Sends what it can in a few seconds, and says what is left. `signals` is from signals_open. */
void courier_finish(struct courier *courier, int signals);
