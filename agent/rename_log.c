/* In each round, the first renames are written at once, and the others wait in a batch. Until that is written, which
 * may be never, the file says that their threads' names are not known. So it does for those that find the batch full.
 */
#include "agent/rename_log.h"

#include "base/cleanup.h"
#include "base/clock.h"

#define ROUND (250 * MILLISECOND)

enum { MOST_WRITTEN_AT_ONCE = 64, FULL_BATCH_SIZE = 64 << 10 };

/* Of a thread's last rename in this round. */
enum stage { STAGE_WRITTEN, STAGE_BATCHED, STAGE_DROPPED };

void rename_log_init(struct rename_log *log, struct agent_files *files) {
    *log = (struct rename_log){.files = files, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void rename_log_deinit(struct rename_log *log) {
    map_deinit(&log->stages);
    renames_writer_deinit(&log->batch);
}

/* It may take room that is kept for code, as it is written once. */
static void tell_of_loss(struct rename_log *log) {
    struct jitdump_prefix record = {SIDECAR_NAMES_END, sizeof record, log->loss_time};
    struct error ignored;
    enum append_result result =
        agent_files_append(log->files, AGENT_FILE_SIDECAR, &(struct iovec){&record, sizeof record}, 1, &ignored);
    log->has_told_of_loss = result == APPEND_WRITTEN;
}

static void note_loss(struct rename_log *log, uint64_t time) {
    log->loss_time = time;
    tell_of_loss(log);
}

static void write_now(struct rename_log *log, const struct rename *rename) {
    AUTO(renames_writer) struct renames_writer single = {0};
    renames_writer_add(&single, rename);
    struct error ignored;
    if (agent_files_append_extra(log->files, &single.record, &ignored) != APPEND_WRITTEN)
        note_loss(log, rename->time);
}

static void end_round(struct rename_log *log) {
    struct error ignored; /* the names stay unknown */
    if (log->batch.record.size)
        agent_files_append_extra(log->files, &log->batch.record, &ignored);
    renames_writer_deinit(&log->batch);
    log->batch = (struct renames_writer){0};
    map_deinit(&log->stages);
    log->round_end = clock_now() + ROUND;
    log->written_at_once = 0;
    if (log->loss_time && !log->has_told_of_loss)
        tell_of_loss(log);
}

/* Returns the thread's next stage. */
static enum stage add_to_batch(struct rename_log *log, const struct rename *rename, enum stage stage) {
    struct rename unknown = {.time = rename->time, .tid = rename->tid};
    if (stage == STAGE_WRITTEN)
        write_now(log, &unknown);
    if (log->batch.record.size < FULL_BATCH_SIZE) {
        renames_writer_add(&log->batch, rename);
        return STAGE_BATCHED;
    }
    if (stage == STAGE_BATCHED)
        renames_writer_add(&log->batch, &unknown);
    return STAGE_DROPPED;
}

void rename_log_add(struct rename_log *log, struct rename rename) {
    SCOPE_LOCK(&log->lock);
    rename.time = agent_files_now(log->files);
    if (clock_now() >= log->round_end)
        end_round(log);
    if (log->loss_time)
        return;
    if (log->written_at_once < MOST_WRITTEN_AT_ONCE) {
        log->written_at_once++;
        write_now(log, &rename);
        return;
    }
    union map_value *stage = map_insert(&log->stages, rename.tid);
    if (stage)
        stage->number = add_to_batch(log, &rename, (enum stage)stage->number);
    else
        note_loss(log, rename.time);
}

void rename_log_flush(struct rename_log *log) {
    SCOPE_LOCK(&log->lock);
    end_round(log);
}
