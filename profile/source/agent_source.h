/* The samples that the agents took themselves, as a source: of waits, locks and allocations. */
#pragma once

#include "profile/source/perf_source.h"

/* For the JVMs of this recording, which it borrows, and for the time in which that was on. */
struct source *agent_source_create(struct perf_source *recording);
