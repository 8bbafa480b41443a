/* The running time in `wall`: perf's samples, made to line up with the agent's. */
#pragma once

#include "profile/source/wall_ledger.h"

/* Shows the samples of the ledgers' threads as this event's, and sets each account's `sampled_by_perf`. */
void wall_running_visit(struct wall_ledger *ledgers, size_t count, const struct sample_event *event,
                        const struct sample_visitor *visitor);
