/* On a processor with several kinds of core, perf opens an event once for each kind. Together they are one event. */
#pragma once

#include "format/perf_file.h"
#include "profile/catalog.h"

/* Adds an event for each such set, and makes the set's members its parts. The file's events must be in the catalog,
 * from `first_event` on, and have no samples yet. */
void perf_hybrid_join(struct catalog *catalog, const struct perf_file *file, size_t first_event);
