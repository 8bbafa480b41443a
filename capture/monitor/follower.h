/* Records one JVM, round after round, until it exits or a signal asks for the end. It runs in a process of its own, so
 * no other JVM waits for this one. */
#pragma once

#include "capture/jvm/census.h"
#include "capture/monitor/options.h"
#include "capture/monitor/workspace.h"

/* Tells the user of all that happens, and removes the workspace at its end. No other follower has its `place`.
 * `signals` is from signals_open. False if the JVM could not be recorded at all. */
bool follower_run(const struct monitor_options *options, const struct census_entry *entry, struct workspace *workspace,
                  const struct kernel_image *kernel_image, unsigned place, int signals);
