/* What "monitor" is to do. */
#pragma once

#include "base/clock.h"
#include "capture/event_list.h"
#include "capture/perf/perf_plan.h"
#include "capture/send/endpoint.h"
#include "profile/profile.h"

struct monitor_options {
    const char *folder;
    VECTOR(pid_t) pids; /* with none of these and no globs, every JVM */
    VECTOR(const char *) globs;
    const struct event_list *events;
    struct perf_request perf;
    const char *agent_options; /* the user's */
    uint64_t every, keep;      /* nanoseconds */
    uint64_t max_size;
    struct otlp_pairs labels;
    const struct endpoint *endpoint; /* NULL if nothing is sent */
    /* Appends what is to be sent of a pack, which is nothing if it has no samples. */
    bool (*encode)(struct profile *pack, struct buffer *request, struct error *error);
    perf_plan_notify *notify;
};

/* How the CPU of one process is sampled, but for its stacks. */
static inline struct perf_plan monitor_plan(pid_t target) {
    return (struct perf_plan){.target = target, .default_rate = 49, .is_endless = true};
}
