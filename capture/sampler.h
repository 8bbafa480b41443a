/* The "perf record" process that does the sampling for perf-jvm record. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/memory.h"

/* Whether the agent can describe this processor's frames. */
#ifdef __x86_64__
#define SAMPLER_KNOWS_FRAMES true
#else
#define SAMPLER_KNOWS_FRAMES false
#endif

struct sampler_options {
    const char *output;
    const char *event, *rate; /* NULL for the defaults */
    bool copies_stacks;       /* --call-graph dwarf, not frame pointers */
    bool is_system_wide;
    bool starts_paused; /* the agent will switch sampling on */
    bool is_controlled; /* the agent will switch it on or off */
    VECTOR(const char *) perf_arguments;
};

/* A zeroed struct may be given to sampler_deinit. */
struct sampler {
    pid_t pid; /* 0 once it has been waited for */
    int exit_code;
    char *folder, *control, *acknowledgements, *log; /* a private folder, its two FIFOs, and perf's messages */
    char *temporary;                                 /* the recording's name until sampler_publish */
    char *event;                                     /* as perf names it, if the agent is to control it */
};

/* Fails, with the cure, if the kernel will not let us sample the process, or ourselves for pid 0. */
bool sampler_check(const struct sampler_options *options, pid_t pid, struct error *error);

/* Starts perf on the process and those that it starts, and returns once perf is sampling. */
bool sampler_init(struct sampler *sampler, const struct sampler_options *options, pid_t target, struct error *error);

/* Gives the recording its name. An earlier one becomes FILE.old, and its folder FILE.old.jvm. */
bool sampler_publish(struct sampler *sampler, const char *output, struct error *error);

/* Whether perf has ended by itself, as it does when its target has. */
bool sampler_has_ended(struct sampler *sampler);

/* Has perf complete the recording, and waits for that. */
bool sampler_finish(struct sampler *sampler, struct error *error);
void sampler_deinit(struct sampler *sampler);
