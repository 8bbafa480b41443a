/* Entry counts, and counts-PID.json. Any thread may call these. */
#pragma once

#include <stdatomic.h>

#include "base/map.h"
#include "jvmti_agent.h"

/* Methods with the same names, from different class loaders, share one. */
struct counter {
    atomic_uint_least64_t count;
    atomic_bool is_inexact;
    char names[]; /* the class, the method and its descriptor, each terminated */
};

struct counts {
    pthread_mutex_t lock;
    struct map counters; /* by a hash of the names */
};

void counts_init(struct counts *counts);
void counts_deinit(struct counts *counts);

/* NULL if memory ran out. */
struct counter *counts_add(struct counts *counts, const char *class_name, const char *method_name,
                           const char *descriptor);

/* Replaces the file, or warns. */
void counts_write(struct counts *counts, const struct agent_files *files);
