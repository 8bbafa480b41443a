/* What --include, --exclude and --java-only do with a stack. */
#pragma once

#include "base/memory.h"
#include "profile/profile.h"

enum { FRAME_FILTER_MOST_GLOBS = 256 };

struct frame_glob {
    const char *text;
    bool excludes;
};

struct frame_filter_options {
    struct frame_glob globs[FRAME_FILTER_MOST_GLOBS];
    size_t glob_count;
    bool is_java_only;
};

/* A zeroed struct may be given to frame_filter_deinit. */
struct frame_filter {
    const struct frame_filter_options *options;
    struct profile *profile;
    bool has_includes;
    bool has_matched[FRAME_FILTER_MOST_GLOBS];
    VECTOR(uint8_t) verdicts; /* by a place's number */
    const struct place *no_java;
    VECTOR(const struct place *) kept;
    struct buffer spelling;
};

/* Borrows both. */
void frame_filter_init(struct frame_filter *filter, const struct frame_filter_options *options,
                       struct profile *profile);
void frame_filter_deinit(struct frame_filter *filter);

/* Whether the stack has a frame that is included, if any is, and none that is excluded. */
bool frame_filter_takes(struct frame_filter *filter, struct stack stack);

/* The stack's Java methods, marks and [unknown]. In one that has code but no method, [no Java frame] stands for the
 * code. The result lasts until the next call. */
struct stack frame_filter_keep_java(struct frame_filter *filter, struct stack stack);

/* Adds a warning for each glob that has fitted no frame so far. */
void frame_filter_warn(const struct frame_filter *filter);
