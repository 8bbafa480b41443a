/* The one resolver: reads a recording, and yields each sample with its whole stack. Reports need nothing else. */
#pragma once

#include "profile/locations.h"
#include "profile/threads.h"

struct profile_options {
    const char *input;
    const char *jit_dir, *symfs, *kallsyms; /* each may be NULL */
    bool skips_symbols;                     /* native and kernel frames need no names */
    /* Called now and then, if set. `stage` is a phrase such as "reading". */
    perf_progress *progress;
};

struct profile_sample {
    struct perf_sample raw;
    size_t event; /* its index */
    struct process *process;
    uint32_t process_name; /* among the context's strings */
    const struct thread_name *thread_name;
    VECTOR(const struct location *) stack; /* leaf first: the kernel's part, the user's, then perhaps a mark */
    size_t kernel_depth;
    bool is_whole; /* it is not known to lack callers */
};

struct profile {
    struct profile_options options;
    struct perf_file file;
    struct context context;
    struct images images;
    struct kernel kernel;
    struct processes processes;
    struct threads threads;
    struct locations locations;
    char *own_folder;
    VECTOR(uint64_t) event_samples; /* how many each event has */
    uint64_t sample_count, lost_count;
    uint64_t first_time, last_time; /* of the samples */
    uint64_t deepest_chain;
    const struct location *truncated, *virtual_thread; /* the marks that end a stack */
};

/* Reads all but the samples' stacks. The options' strings are borrowed. */
struct profile *profile_create(const struct profile_options *options, struct error *error);

/* The same for a recording in memory, which it borrows. */
struct profile *profile_create_from_bytes(const struct profile_options *options, struct cursor bytes,
                                          struct error *error);
void profile_destroy(struct profile *profile);

/* For AUTO(profile). */
static inline void profile_deinit(struct profile **profile) {
    profile_destroy(*profile);
}

/* A pass over the recording, in the order in which it is stored. */
struct profile_scan {
    struct profile *profile;
    const char *stage;
    struct perf_reader reader;
    uint64_t records;
    struct perf_record record;
    bool is_sample;
    struct profile_sample sample; /* if `is_sample`; its stack is empty until profile_scan_resolve */
};

void profile_scan_init(struct profile_scan *scan, struct profile *profile, const char *stage);
void profile_scan_deinit(struct profile_scan *scan);
bool profile_scan_next(struct profile_scan *scan);
void profile_scan_resolve(struct profile_scan *scan);

static inline const char *profile_text(const struct profile *profile, uint32_t string) {
    return pool_text(&profile->context.strings, string);
}

/* After a scan: a sentence, with cause and cure, for each thing that was missing. The profile owns the pool. */
const struct pool *profile_warnings(struct profile *profile);
