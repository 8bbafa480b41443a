/* Takes out of a JVM what recorders that have gone put there. The caller has the turn. */
#pragma once

#include "capture/sharing/lodging.h"

/* Is told what the user should know at once, as one line. */
typedef void eviction_notify(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the events of abandoned seats, and detaches an agent that only recorders have asked for, once none is left.
 * After a failure the next call tries again. */
bool eviction_release_agent(const struct lodging *lodging, struct error *error);

/* Once such an agent has stopped and no recorder is left, removes its files, unless they are marked to be kept. True if
 * they have been removed. */
bool eviction_release_files(const struct lodging *lodging);

/* Both, with a message, if a recorder has gone without doing so. */
bool eviction_clean_up(const struct jvm *jvm, eviction_notify *notify, struct error *error);
