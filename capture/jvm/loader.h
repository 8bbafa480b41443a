/* Loads the agent into a running JVM, and explains its answer. The caller has the turn. */
#pragma once

#include "capture/jvm/jvm.h"
#include "format/agent_request.h"

/* The agent that belongs to this program: beside it in a build, or under ../lib once installed. */
bool loader_find_library(char path[PATH_MAX], struct error *error);

/* Passes "detach" or "resume" to the agent in the JVM. A JVM that does not answer in time may obey later. */
bool loader_send(const struct jvm *jvm, struct agent_request request, const char *options, struct error *error);

/* Starts the agent, or adds the options to a running one. If the options name no folder and the JVM cannot write to
 * its default one, a temporary folder is used. A JVM that comes to the request too late ignores it. `has_stopped`
 * tells whether the agent was running, and writes no more. Of the request's ticket, the caller sets only the flags. */
bool loader_attach(const struct jvm *jvm, struct agent_request request, const char *options, bool *has_stopped,
                   struct error *error);
