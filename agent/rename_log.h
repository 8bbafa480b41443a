/* Writes threads' renames to the sidecar, at a bounded cost however often they come. Any thread may call these. Nothing
 * here calls the JVM. */
#pragma once

#include "format/renames.h"
#include "jvmti_agent.h"

/* The members are private. */
struct rename_log {
    struct agent_files *files;
    pthread_mutex_t lock;   /* guards the rest */
    uint64_t round_end;     /* by clock_now */
    size_t written_at_once; /* in this round */
    struct map stages;      /* by tid, in this round */
    struct renames_writer batch;
    uint64_t loss_time; /* of the first rename that could not be written, or 0 */
    bool has_told_of_loss;
};

void rename_log_init(struct rename_log *log, struct agent_files *files);
void rename_log_deinit(struct rename_log *log);

/* It dates the rename. */
void rename_log_add(struct rename_log *log, struct rename rename);

/* Writes the renames that wait. */
void rename_log_flush(struct rename_log *log);
