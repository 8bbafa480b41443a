/* Sends a request to a JVM through jattach, from version 1.5 on. */
#pragma once

#include "capture/jvm/jvm.h"

struct jattach_answer {
    long code;        /* the JVM's: 0 if it has understood */
    const char *text; /* all that follows; it points into the output */
};

/* `words` is the command and up to three arguments, then NULL. False, with the cause, unless the JVM has answered.
 * The caller has the turn. The limits of patience.h apply; after them, the JVM may still obey. */
bool jattach_run(const struct jvm *jvm, const char *const words[], struct buffer *output, struct jattach_answer *answer,
                 struct error *error);

/* Finds the JVM's answer in what jattach has printed. */
bool jattach_parse(const char *output, struct jattach_answer *answer);

/* What Agent_OnAttach returned to a "load", or -1 if it was not called. */
long jattach_agent_status(const struct jattach_answer *answer);
