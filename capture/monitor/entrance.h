/* Gets the agent into a JVM for "monitor", and waits for one that is not ready. */
#pragma once

#include "capture/cpu_sampling.h"
#include "capture/monitor/options.h"
#include "capture/sharing/tenancy.h"

struct entrance {
    struct jvm jvm;
    struct buffer agent_options;
    struct cpu_sampling cpu; /* chosen, and not yet started */
    struct perf_plan plan;   /* with which to start it */
    bool has_wall;
    struct tenancy *tenancy; /* for the caller to end */
};

/* Borrows the options. The struct must not be moved. */
void entrance_init(struct entrance *entrance, const struct monitor_options *options, const struct jvm *jvm);
void entrance_deinit(struct entrance *entrance);

/* Attaches once the JVM is able to answer. `title` names it to the user. If a signal asks for the end meanwhile, it
 * fails with the system code EINTR. */
bool entrance_attach(struct entrance *entrance, const struct monitor_options *options, const char *title, int signals,
                     struct error *error);
