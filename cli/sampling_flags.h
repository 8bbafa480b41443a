/* The flags that record and monitor share. Each exits for a wrong value. */
#pragma once

#include "capture/event_list.h"
#include "capture/perf/perf_plan.h"
#include "cli/cli.h"

/* -F */
void sampling_flags_set_rate(const struct command *command, struct perf_request *perf, const char *text);

/* -e */
void sampling_flags_add_events(const struct command *command, struct event_list *events, const char *text);

/* After the last flag: gives perf its share of the events, with those that the agent's options ask for. */
void sampling_flags_settle(struct event_list *events, const char *agent_options, struct perf_request *perf);

/* The seconds in a time such as "0.5", "2m", "12 h" or "7D". 0 unless it is one, above 0 and under 30 years. A number
 * with no unit counts in `plain_unit` seconds. */
double sampling_flags_parse_time(const char *text, double plain_unit);
