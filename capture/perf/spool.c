/* The file is in perf's pipe format: the opening records as they came, then all others in one zstd stream. */
#include "capture/perf/spool.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "capture/perf/snapshot.h"
#include "format/perf_encode.h"

enum { READ_SIZE = 1 << 17 }; /* so that the copies on the way to zstd stay in the processor's cache */

void spool_init(struct spool *spool, const struct gate *gate, struct held_files *held, struct family family) {
    *spool = (struct spool){.gate = gate, .held = held, .family = family};
}

void spool_deinit(struct spool *spool) {
    family_deinit(&spool->family);
    buffer_deinit(&spool->input);
    buffer_deinit(&spool->header);
    perf_file_deinit(&spool->file);
    buffer_deinit(&spool->kernel_mappings);
    perf_packer_deinit(&spool->packer);
    perf_packer_deinit(&spool->earlier);
    *spool = (struct spool){0};
}

static void stream_input(const struct spool *spool, struct perf_stream *stream, size_t offset) {
    struct cursor input = cursor_over(spool->input.data, spool->input.size);
    cursor_take(&input, offset);
    perf_stream_init(stream, "perf's output", spool->input.data, input);
}

static void drop_input(struct spool *spool, const uint8_t *until) {
    size_t used = (size_t)(until - spool->input.data);
    spool->input.size -= used;
    memmove(spool->input.data, until, spool->input.size);
}

/* Where the opening records end, or NULL if they may not have. The map of processors is the last of them. */
static const uint8_t *find_end_of_header(const struct spool *spool) {
    AUTO(perf_stream) struct perf_stream stream;
    stream_input(spool, &stream, PERF_PIPE_HEADER_SIZE);
    struct error ignored;
    for (struct perf_record record; perf_stream_next(&stream, &record, &ignored) == RECORD_FOUND;)
        if (record.header.type == PERF_USER_CPU_MAP)
            return stream.rest.at;
    return NULL;
}

static void take_header(struct spool *spool) {
    const uint8_t *end = find_end_of_header(spool);
    if (!end || spool->header.size)
        return;
    buffer_append(&spool->header, spool->input.data, (size_t)(end - spool->input.data));
    perf_encode_spool_feature(&spool->header);
    must_succeed(!spool->header.failed);
    drop_input(spool, end);
    struct error ignored; /* with no events, it has no header */
    perf_file_init_bytes(&spool->file, "perf's output", cursor_over(spool->header.data, spool->header.size), &ignored);
}

ssize_t spool_receive(struct spool *spool, int pipe) {
    must_succeed(buffer_reserve(&spool->input, READ_SIZE));
    ssize_t size = read(pipe, spool->input.data + spool->input.size, READ_SIZE);
    if (size <= 0)
        return size;
    spool->input.size += (size_t)size;
    if (!spool_has_header(spool))
        take_header(spool);
    return size;
}

static bool begin_file(struct spool *spool, int fd, const char *name, pid_t pid, struct error *error) {
    if (!file_write_all(fd, name, spool->header.data, spool->header.size, error))
        return false;
    perf_packer_init(&spool->packer, fd, name);
    buffer_append(&spool->packer.records, spool->kernel_mappings.data, spool->kernel_mappings.size);
    snapshot_take(pid, spool->held, spool->file.events.items, &spool->packer.records);
    return true;
}

bool spool_begin(struct spool *spool, int fd, const char *name, pid_t pid, struct error *error) {
    if (!begin_file(spool, fd, name, pid, error))
        return false;
    return spool_write(spool, true, error);
}

bool spool_end_earlier(struct spool *spool, struct error *error) {
    bool is_written = perf_packer_write(&spool->earlier, true, error);
    perf_packer_deinit(&spool->earlier);
    return is_written;
}

/* The snapshot comes before the turn. What changes while it is taken is still to come from perf, for both files. */
bool spool_turn(struct spool *spool, int fd, const char *name, uint64_t *time, struct error *error) {
    if (!spool_end_earlier(spool, error))
        return false;
    spool->earlier = spool->packer;
    spool->packer = (struct perf_packer){0};
    if (!begin_file(spool, fd, name, (pid_t)spool->family.head, error))
        return false;
    spool->turn_time = clock_kernel_now();
    *time = spool->turn_time;
    return true;
}

static struct buffer *records_at(struct spool *spool, uint64_t time) {
    return spool->earlier.zstd && time < spool->turn_time ? &spool->earlier.records : &spool->packer.records;
}

static void keep_in_both(struct spool *spool, const struct perf_record *record) {
    perf_encode_copy(&spool->packer.records, record);
    if (spool->earlier.zstd)
        perf_encode_copy(&spool->earlier.records, record);
}

static void keep_sample(struct spool *spool, const struct perf_record *record) {
    struct perf_sample sample;
    if (!perf_decode_sample(&spool->file, record, &sample))
        perf_encode_copy(&spool->packer.records, record);
    else if (gate_was_open(spool->gate, sample.time) && family_has(&spool->family, sample.pid))
        perf_encode_trimmed(records_at(spool, sample.time), record, &sample);
}

static void keep_mapping(struct spool *spool, const struct perf_record *record) {
    struct perf_mapping mapping;
    if (!perf_decode_mapping(record, &mapping))
        return;
    if (!mapping.is_in_kernel && !family_has(&spool->family, mapping.pid))
        return;
    held_files_add(spool->held, &mapping);
    if (mapping.is_in_kernel)
        perf_encode_copy(&spool->kernel_mappings, record);
    keep_in_both(spool, record);
}

static void keep_task(struct spool *spool, const struct perf_record *record) {
    struct perf_task task;
    if (!perf_decode_task(record, &task))
        return;
    if (record->header.type == PERF_RECORD_FORK)
        family_add_fork(&spool->family, task.pid, task.parent_pid);
    if (family_has(&spool->family, task.pid))
        keep_in_both(spool, record);
}

static void keep(struct spool *spool, const struct perf_record *record) {
    uint32_t type = record->header.type;
    if (type == PERF_RECORD_SAMPLE)
        keep_sample(spool, record);
    else if (perf_is_mapping(type))
        keep_mapping(spool, record);
    else if (type == PERF_RECORD_COMM || type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT)
        keep_task(spool, record);
    else
        perf_encode_copy(&spool->packer.records, record);
}

bool spool_write(struct spool *spool, bool flushes, struct error *error) {
    if (!spool->packer.zstd)
        return true;
    AUTO(perf_stream) struct perf_stream stream;
    stream_input(spool, &stream, 0);
    struct perf_record record;
    enum record_status status;
    while ((status = perf_stream_next(&stream, &record, error)) == RECORD_FOUND)
        keep(spool, &record);
    if (spool->input.size)
        drop_input(spool, stream.rest.at);
    if (!perf_packer_write(&spool->earlier, flushes, error))
        return false;
    if (!perf_packer_write(&spool->packer, flushes, error))
        return false;
    return status != RECORD_DAMAGED;
}
