/* The events that the user names for a recording, sorted into perf's and the agent's. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum own_event { OWN_EVENT_CPU, OWN_EVENT_WALL, OWN_EVENT_LOCK, OWN_EVENT_ALLOC, OWN_EVENT_LIVE, OWN_EVENT_COUNT };

/* A zeroed struct is empty. */
struct event_list {
    struct buffer names;      /* of all, in order, joined with commas */
    struct buffer perf_names; /* the same for perf's own, as they were written */
    bool perf_measures_cpu;   /* one of those will do for "cpu" */
    bool has[OWN_EVENT_COUNT];
    char *intervals[OWN_EVENT_COUNT]; /* as in "wall=10ms"; NULL for the default */
};

void event_list_deinit(struct event_list *list);

/* Adds a list such as "wall=10ms, alloc, cpu/event=0x3c,umask=0/". A name that is not ours is left for perf to judge.
 */
bool event_list_add(struct event_list *list, const char *text, struct error *error);

/* Adds the events that these options of the agent ask for. They keep their intervals to themselves. */
void event_list_add_agent_options(struct event_list *list, const char *options);

/* Whether the agent takes samples, so that a recording is of use without perf. */
bool event_list_needs_agent(const struct event_list *list);

/* Whether perf must be given its default event, beside any of `perf_names`. */
bool event_list_needs_default(const struct event_list *list);

/* Appends the options that the agent needs for a recording of these. */
void event_list_append_options(const struct event_list *list, bool uses_perf, bool copies_stacks, struct buffer *out);
