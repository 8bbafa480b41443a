/* Gets the agent into a JVM for "monitor", and waits for one that is not ready. */
#pragma once

#include "capture/monitor/options.h"
#include "capture/sharing/tenancy.h"

struct entrance {
    struct jvm jvm;
    struct buffer agent_options;
    struct perf_plan plan; /* its request is NULL if perf may not record the JVM */
    bool has_wall;
    struct tenancy *tenancy; /* for the caller to end */
};

/* False if the JVM refuses, exits, or a signal asks for the end. The user has then been told what they need to know.
 * `title` names the JVM to them. Call deinit after a failure too. The struct must not be moved. */
bool entrance_init(struct entrance *entrance, const struct monitor_options *options, const struct jvm *jvm,
                   const char *title, int signals);
void entrance_deinit(struct entrance *entrance);
