/* The limits of a wait for a JVM, or for another perf-jvm. The caller blocks SIGINT, SIGTERM, SIGHUP and SIGQUIT; one
 * that is pending ends the wait, and stays pending. */
#pragma once

#include <signal.h>

#include "capture/jvm/jvm.h"

struct patience {
    const struct jvm *jvm;
    const char *failure; /* what to say of "JVM PID" when the time is up, such as "did not answer" */
    unsigned seconds;
    bool needs_jvm; /* the wait also ends if the JVM exits, or stays stopped */

    /* Private, and zero at first. */
    uint64_t start, interrupted_since, stopped_since;
};

/* Whether to wait on. Sets the error if not. */
bool patience_lasts(struct patience *patience, struct error *error);

/* The same, and sleeps for a moment if so. */
bool patience_pause(struct patience *patience, struct error *error);

bool patience_is_interrupted(void);

/* Blocks those of the four signals that are not ignored, until the end of the scope. */
#define PATIENCE_DEFER_SIGNALS                                                                                         \
    __attribute__((cleanup(patience_end_deferring), unused)) sigset_t mask_before = patience_begin_deferring()

sigset_t patience_begin_deferring(void);
void patience_end_deferring(const sigset_t *before);
