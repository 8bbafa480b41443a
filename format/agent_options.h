/* The agent's option string, and the codes that it answers an attach with. The tool reads both too. */
#pragma once

#include <stdint.h>

#include "format/event_types.h"
#include "format/point.h"
#include "format/sampling.h"

/* What Agent_OnAttach returns. jcmd and jattach print it as "return code". */
enum agent_status {
    AGENT_OK = 0,
    AGENT_BAD_OPTION = 2,
    AGENT_REFUSED = 3,        /* the JVM denied JVMTI, or a capability that the options need */
    AGENT_NONE_HELD = 4,      /* resume found no thread to let go on */
    AGENT_WITHDRAWN = 5,      /* only for the tool: it seems to have given up on this request */
    AGENT_TOO_MANY = 6,       /* only for the tool: there is no room for more events, counts or points */
    AGENT_HAS_STOPPED = 7,    /* only for the tool: as AGENT_OK, but the running agent's files are full */
    AGENT_BUSY = 8,           /* an earlier load has not ended, as when a debugger has suspended its thread */
    AGENT_CANNOT_WRITE = 1000 /* plus errno */
};

struct agent_options {
    char *dir;         /* NULL for the default */
    uint64_t max_size; /* bytes; 0 for the default */
    bool jvm_names;
    bool perfmap;
    bool unwind, interpreter;
    bool quiet;
    bool detach;
    char *resumed; /* a pattern of thread names, or NULL */

    bool pauses;
    struct sampling_wishes sampling;

    uint32_t events; /* EVENT_BIT of each */
    bool logs;
    char *thread;
    bool counts_all;
    char *counted; /* patterns, each terminated, and then an empty one; or NULL */
    struct point points[POINT_ACTION_COUNT];
    char *control; /* the two FIFOs and the event, in the same form; or NULL */
    char *text;    /* as it was given */
};

/* The text may be NULL. Call agent_options_deinit after a failure too. */
bool agent_options_init(struct agent_options *options, const char *text, struct error *error);
void agent_options_deinit(struct agent_options *options);

/* The actions whose point is of this kind, as bits. */
static inline unsigned agent_options_points(const struct agent_options *options, enum point_kind kind) {
    unsigned points = 0;
    for (unsigned i = 0; i < POINT_ACTION_COUNT; i++)
        points |= (unsigned)(options->points[i].kind == kind) << i;
    return points;
}

static inline bool agent_options_has_points(const struct agent_options *options) {
    return agent_options_points(options, POINT_NONE) != (1U << POINT_ACTION_COUNT) - 1;
}

/* Whether they ask for events, counts or points. */
static inline bool agent_options_watch(const struct agent_options *options) {
    return options->events || options->counts_all || options->counted || agent_options_has_points(options);
}

/* A size such as 512M, as maxsize= takes it. It may change the text. */
bool agent_options_parse_size(uint64_t *size, char *text, struct error *error);

/* Appends a value with the characters that have a meaning in the option string escaped. */
void agent_options_append_value(struct buffer *out, const char *value);
