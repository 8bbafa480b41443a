/* perf's recording as a source of samples.
 *
 * The first pass collects what changes address spaces and names, and applies it in the order of time across all
 * processors. Later passes resolve each sample against that history. */
#pragma once

#include "profile/source/perf_deferred.h"
#include "profile/source/source.h"
#include "profile/symbols/resolver.h"
#include "profile/unwind/unwinder.h"

#define PERF_SOURCE_KERNEL_CURE                                                                                        \
    "record as root, or after \"sudo sysctl kernel.perf_event_paranoid=1\", and without \":u\"; a container also "     \
    "needs --cap-add PERFMON"

struct perf_source {
    struct source source;
    struct catalog *catalog;
    const struct profile_options *options;
    struct perf_file file;
    char *own_folder; /* INPUT.jvm */
    struct resolver resolver;
    struct unwinder unwinder;
    struct perf_deferred deferred;
    bool has_trace;                     /* from the hardware, such as Intel PT */
    size_t first_event;                 /* in the catalog */
    const struct perf_event *cpu_event; /* the first that measures CPU time, or NULL */
    struct period extent;               /* of its records */
    const char *why_no_samples;         /* NULL if it has some */
    uint64_t deepest_chain;
    bool has_told_gaps;
    bool has_marks;                                            /* see perf_stacks_have_marks */
    const struct location *truncated, *virtual_thread, *guest; /* the marks that end a stack */
    const struct location *missing_caller;                     /* and the one for a gap in it */
};

/* Reads these bytes if they are not NULL, or else the input if that is open, or else the options' input. It takes over
 * the input, and borrows the rest. */
struct source *perf_source_create(struct catalog *catalog, const struct profile_options *options,
                                  const struct cursor *bytes, struct input *input, struct error *error);

/* The recording behind the profile, for inject. NULL unless there is just one, as `needs_recording` makes sure. */
struct perf_source *perf_source_of(const struct profile *profile);

static inline const char *perf_source_path(const struct perf_source *source) {
    return source->file.parts.items[0].path;
}
