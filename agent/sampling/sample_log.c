/* Two buffers take turns: one fills while the other is written. */
#include "agent/sampling/sample_log.h"

#include "base/cleanup.h"

enum { MOST_PENDING = 8 << 20, MOST_KEPT = 256 << 10 };

void sample_log_init(struct sample_log *log, struct agent_files *files) {
    *log = (struct sample_log){.files = files, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void sample_log_deinit(struct sample_log *log) {
    buffer_deinit(&log->pending);
    buffer_deinit(&log->outgoing);
}

bool sample_log_append(struct sample_log *log, const struct buffer *records) {
    SCOPE_LOCK(&log->lock);
    if (!records->failed && log->pending.size < MOST_PENDING && buffer_reserve(&log->pending, records->size)) {
        buffer_append(&log->pending, records->data, records->size);
        return true;
    }
    log->pending.failed = false; /* what it holds is whole */
    log->losses++;
    return false;
}

void sample_log_notice(struct sample_log *log, enum sampling_notice kind, uint64_t value) {
    AUTO(buffer) struct buffer record = {0};
    sampling_append_notice(&record, sample_log_now(log), kind, value);
    sample_log_append(log, &record);
}

static void swap_buffers(struct sample_log *log) {
    SCOPE_LOCK(&log->lock);
    struct buffer empty = log->outgoing;
    log->outgoing = log->pending;
    log->pending = empty;
}

/* It takes room from the half of the limit that is kept for code. */
static void note_full(struct sample_log *log) {
    AUTO(buffer) struct buffer record = {0};
    sampling_append_notice(&record, sample_log_now(log), NOTICE_FULL, 0);
    struct error ignored;
    if (!record.failed)
        agent_files_append(log->files, AGENT_FILE_SIDECAR, &(struct iovec){record.data, record.size}, 1, &ignored);
}

bool sample_log_flush(struct sample_log *log, struct error *error) {
    unsigned losses = log->losses;
    if (losses != log->noted_losses)
        sample_log_notice(log, NOTICE_LOST, 0);
    log->noted_losses = losses;
    swap_buffers(log);
    if (!log->outgoing.size)
        return true;
    enum append_result result = agent_files_append_extra(log->files, &log->outgoing, error);
    if (log->outgoing.capacity > MOST_KEPT)
        buffer_deinit(&log->outgoing);
    buffer_clear(&log->outgoing);
    if (result != APPEND_WRITTEN)
        log->losses++;
    if (result == APPEND_LIMIT)
        note_full(log);
    return result != APPEND_LIMIT;
}
