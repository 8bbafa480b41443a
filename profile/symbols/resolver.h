/* All that turns a recording's addresses and thread ids into names. */
#pragma once

#include "profile/symbols/locations.h"
#include "profile/symbols/threads.h"

struct resolver_options {
    const char *own_folder;                 /* INPUT.jvm */
    const char *jit_dir, *symfs, *kallsyms; /* each may be NULL */
    struct mapped_files mapped_files;
    const struct kernel_image *kernel_image; /* may be NULL */
    bool skips_symbols;
    struct cursor build_ids;    /* perf's feature */
    const char *kernel_release; /* "" if it is not known */
};

/* Its parts point to each other, so it must not be moved. A zeroed struct may be given to resolver_deinit. */
struct resolver {
    struct store *store;
    const char *jit_dir;
    struct saved_names saved;
    struct images images;
    struct kernel kernel;
    struct processes processes;
    struct threads threads;
    struct locations locations;
};

/* Borrows the options' strings. */
void resolver_init(struct resolver *resolver, struct store *store, const struct resolver_options *options);
void resolver_deinit(struct resolver *resolver);

/* Whether records of this type change mappings or names. */
bool resolver_takes(uint32_t record_type);

/* Such records must come in the order of time. */
void resolver_apply(struct resolver *resolver, const struct perf_record *record, uint64_t time);

/* The process as it was called at that time. Its dumps must have been loaded. */
struct sample_process resolver_describe_process(struct resolver *resolver, struct process *process, uint64_t time);
