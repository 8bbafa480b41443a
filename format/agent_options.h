/* The agent's option string, and the codes that it answers an attach with. The tool reads both too. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

/* What Agent_OnAttach returns. jcmd and jattach print it as "return code". */
enum agent_status {
    AGENT_OK = 0,
    AGENT_BAD_OPTION = 2,
    AGENT_REFUSED = 3,        /* the JVM denied JVMTI, or a capability that the options need */
    AGENT_CANNOT_WRITE = 1000 /* plus errno */
};

struct agent_options {
    char *dir;         /* NULL for the default */
    uint64_t max_size; /* bytes; 0 for the default */
    bool jvm_names;
    bool perfmap;
    bool quiet;
    bool detach;
};

/* The text may be NULL. Call agent_options_deinit after a failure too. */
bool agent_options_init(struct agent_options *options, const char *text, struct error *error);
void agent_options_deinit(struct agent_options *options);

/* Appends a value with the characters that have a meaning in the option string escaped. */
void agent_options_append_value(struct buffer *out, const char *value);
