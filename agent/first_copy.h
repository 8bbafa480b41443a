/* Finds the copy of this library that was loaded first. A copy under another path has its own statics, so the first
 * one runs the agent for all. It is never unloaded (-z nodelete). */
#pragma once

/* What the first copy exports by this name, which may be the caller's own function; or NULL. */
void *first_copy_find(const char *name);
