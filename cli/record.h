/* The two ways of recording: a command that perf-jvm starts, and a JVM that is already running. */
#pragma once

#include <signal.h>

#include "cli/sampler.h"

enum record_stacks { STACKS_DEFAULT, STACKS_FRAME_POINTERS, STACKS_DWARF };

struct recording {
    struct sampler_options sampler;
    enum record_stacks stacks;
    const char *agent_options; /* the user's */
    bool names_dir;            /* they hold dir= */
    char **command;            /* NULL for a running JVM */
    pid_t pid;
    double seconds; /* 0 for no limit */
    /* Blocked from the start, and taken with sigtimedwait. */
    sigset_t signals, original_mask;
    bool has_recorded; /* there is a new recording, whatever else failed */
};

/* Sets the exit code to the command's, also if that could not be run. */
bool record_command(struct recording *record, int *exit_code, struct error *error);
bool record_running(struct recording *record, struct error *error);

/* Appends the options that the agent needs for this recording, then the user's. */
void record_append_agent_options(struct buffer *out, const struct recording *record, const struct sampler *sampler);
