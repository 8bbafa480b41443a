/* What the user asks of the agent in a running JVM. Each of these takes the turn, and cleans up after recorders that
 * were killed. An agent that the user has asked for is theirs, and no recorder detaches it or removes its files. */
#pragma once

#include "capture/sharing/eviction.h"

struct control_result {
    bool was_running; /* the user's agent, or a live recorder's */
    bool was_left;    /* an agent that only a killed recorder had asked for */
    bool has_marker, has_stopped;
    int recorders;               /* that are using it */
    char inside[PATH_MAX];       /* its folder, as the JVM sees it */
    char outside[PATH_MAX + 32]; /* as we see it */
};

bool control_attach(const struct jvm *jvm, const char *options, eviction_notify *notify, struct control_result *result,
                    struct error *error);

/* Succeeds if no agent is running. */
bool control_detach(const struct jvm *jvm, eviction_notify *notify, struct control_result *result, struct error *error);

/* Lets held threads go on, and cleans up nothing. `pattern` is one of thread names. */
bool control_resume(const struct jvm *jvm, const char *pattern, struct error *error);
