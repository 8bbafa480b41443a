/* What a page says beside its samples: the clock, the collector's pauses, the filters and the warnings. */
#pragma once

#include "report/tally.h"

/* Appends members of a JSON object, each followed by a comma. Pauses are those of the processes whose numbers are the
 * map's keys. `base` may be NULL. */
void page_facts_append(struct buffer *json, const struct profile *profile, const struct profile *base,
                       const struct report_options *options, const struct map *processes);
