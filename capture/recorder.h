/* What the two ways of recording share: what was asked for, and the signals that end them. */
#pragma once

#include <signal.h>

#include "capture/sampler.h"

enum recorder_stacks { STACKS_DEFAULT, STACKS_FRAME_POINTERS, STACKS_DWARF };

struct recorder {
    struct sampler_options sampler;
    enum recorder_stacks stacks;
    const char *agent_options; /* the user's */
    bool names_dir;            /* they hold dir= */
    /* Is told what the user should know at once, as one line. */
    void (*notify)(const char *format, ...) __attribute__((format(printf, 1, 2)));
    sigset_t signals, original_mask; /* the first are blocked while it records, and taken with sigtimedwait */
    bool has_recorded;               /* there is a new recording, whatever else failed */
};

void recorder_block_signals(struct recorder *recorder);

/* Signals that came meanwhile, such as a second Ctrl-C, are spent. */
void recorder_unblock_signals(const struct recorder *recorder);

/* Appends the options that the agent needs for this recording, then the user's. */
void recorder_append_agent_options(struct buffer *out, const struct recorder *recorder, const struct sampler *sampler);
