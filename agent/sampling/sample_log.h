/* Holds the samples' records until the sampler's thread writes them, so that the program's threads never wait for a
 * disk. Any thread may append. */
#pragma once

#include <stdatomic.h>

#include "format/sampling.h"
#include "jvmti_agent.h"

/* The members are private. */
struct sample_log {
    struct agent_files *files;
    atomic_uint losses, restarts;
    unsigned noted_losses; /* this and the next are the flusher's */
    struct buffer outgoing;
    pthread_mutex_t lock; /* never held across a write or a call into the JVM */
    struct buffer pending;
};

void sample_log_init(struct sample_log *log, struct agent_files *files);
void sample_log_deinit(struct sample_log *log);

/* Adds whole records. If the buffer has failed, or too much is waiting, they count as lost and this is false. */
bool sample_log_append(struct sample_log *log, const struct buffer *records);

void sample_log_notice(struct sample_log *log, enum sampling_notice kind, uint64_t value);

/* For one thread at a time. False, with an error, once the files have no more room for samples. */
bool sample_log_flush(struct sample_log *log, struct error *error);

/* Has everything written again as after a loss, but tells of none. */
static inline void sample_log_begin_anew(struct sample_log *log) {
    log->restarts++;
}

/* It rises whenever records are lost. What later records would take from earlier ones must then be written again. */
static inline unsigned sample_log_losses(const struct sample_log *log) {
    return log->losses + log->restarts;
}

/* A timestamp for a record. */
static inline uint64_t sample_log_now(const struct sample_log *log) {
    return agent_files_now(log->files);
}
