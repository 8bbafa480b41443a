/* Records one JVM, round after round, until it exits or a signal asks for the end. It runs in a process of its own, so
 * no other JVM waits for this one. */
#pragma once

#include "capture/jvm/census.h"
#include "capture/monitor/archive.h"
#include "capture/monitor/errand.h"
#include "capture/monitor/options.h"

/* What all followers borrow from the first process. */
struct follower_shared {
    const struct monitor_options *options;
    const struct archive *archive;
    const struct kernel_image *kernel_image;
    int signals; /* from signals_open */
};

enum follower_outcome {
    FOLLOWER_SIGNALLED,    /* a signal has asked it to end, which may have been meant for it alone */
    FOLLOWER_DONE,         /* the JVM has exited, or somebody has detached its agent */
    FOLLOWER_NOT_ATTACHED, /* with an error, whose cause may pass */
    FOLLOWER_REFUSED,      /* with an error that lasts as long as the JVM */
};

/* No other follower has its `place`. As soon as it has attached, it sets the result's number to the time by clock_now.
 * It tells the user of all that happens but the outcome's error. Its workspace stays if a round could not be packed. */
void follower_run(const struct follower_shared *shared, const struct census_entry *entry, unsigned place,
                  struct errand_result *result);
