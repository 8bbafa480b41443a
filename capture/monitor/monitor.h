/* Records the JVMs of this host without end, into a folder of packs. */
#pragma once

#include "capture/monitor/options.h"

/* Returns after a signal that asks for the end, or with only pids to follow, once those JVMs have exited. False if it
 * cannot start, or none of those could be recorded. */
bool monitor_run(const struct monitor_options *options, struct error *error);
