/* Sees to it that a recording's folder has its dumps, and that stock perf finds them there. */
#pragma once

#include "profile/symbols/processes.h"

/* Copies those of the process's dumps, with their sidecars, that were found elsewhere than in `folder`. */
bool own_dumps_gather(const struct process *process, const char *folder, struct error *error);

/* The path that the process's marker should have, if the agent's dump is in `folder`; else NULL. The caller frees it.
 */
char *own_dumps_marker(const char *folder, uint32_t pid, const char *recorded);
