/* A gap is marked as the agent marks a failed write: in the sidecar's header while it lasts, and then by a record. */
#include "capture/sharing/dump_copy.h"

#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "format/agent_trim.h"
#include "format/jitdump_reader.h"
#include "format/sampling.h"
#include "format/sidecar_reader.h"

void dump_copy_init(struct dump_copy *copy, int dump, int sidecar, unsigned seat) {
    *copy = (struct dump_copy){.dump = MIRROR_OF(dump, sizeof(struct jitdump_header)),
                               .sidecar = MIRROR_OF(sidecar, sizeof(struct sidecar_header)),
                               .seat = seat,
                               .clock_offset = clock_namespace_offset()};
}

void dump_copy_deinit(struct dump_copy *copy) {
    mirror_deinit(&copy->dump);
    mirror_deinit(&copy->sidecar);
}

static uint64_t agent_now(const struct dump_copy *copy) {
    return clock_now() - (uint64_t)copy->clock_offset;
}

static bool write_exactly(int fd, const void *data, size_t size, uint64_t offset) {
    errno = ENOSPC; /* the cause of a short write */
    return pwrite(fd, data, size, (off_t)offset) == (ssize_t)size;
}

/* As it is to be in the copy. Of a dump, only the common part counts. */
static struct sidecar_header read_header(int original) {
    struct sidecar_header header = {0};
    if (pread(original, &header, sizeof header, 0) < 0)
        return (struct sidecar_header){0};
    header.common.reserved = 0; /* the copy is not trimmed */
    return header;
}

static bool update_headers(struct dump_copy *copy) {
    if (!copy->written_header.common.magic) {
        struct jitdump_header dump = read_header(copy->dump.original).common;
        if (!write_exactly(copy->dump.copy, &dump, sizeof dump, 0))
            return false;
    }
    struct sidecar_header header = read_header(copy->sidecar.original);
    copy->state = header.state;
    if (copy->gap_start)
        header.state = (struct sidecar_state){.stop_time = copy->gap_start, .stop_reason = SIDECAR_WRITE_FAILED};
    if (!memcmp(&header, &copy->written_header, sizeof header))
        return true;
    if (!write_exactly(copy->sidecar.copy, &header, sizeof header, 0))
        return false;
    copy->written_header = header;
    return true;
}

static void begin_gap(struct dump_copy *copy) {
    const struct sidecar_header *header = &copy->written_header;
    copy->gap_record = 0;
    if (copy->gap_start)
        return;
    copy->gap_start = copy->complete_until ? copy->complete_until : header->common.timestamp;
    if (header->state.stop_reason != SIDECAR_RUNNING && header->state.stop_time < copy->gap_start)
        copy->gap_start = header->state.stop_time;
}

static bool measure(const struct mirror *mirror, uint64_t *size) {
    struct stat file;
    if (fstat(mirror->original, &file))
        return false;
    *size = (uint64_t)file.st_size;
    errno = EFBIG;
    return *size <= DUMP_COPY_LARGEST_FILE;
}

bool dump_copy_may_be_renewed(const struct dump_copy *copy) {
    struct stat file;
    return !fstat(copy->sidecar.original, &file) && !file.st_nlink;
}

/* The agent writes to the sidecar first. So the dump is measured first and copied last, and at no moment does the copy
 * hold code without its inlined frames. */
static bool update_records(struct dump_copy *copy) {
    uint64_t now = agent_now(copy), dump_size, sidecar_size;
    if (!measure(&copy->dump, &dump_size))
        return false;
    if (!measure(&copy->sidecar, &sidecar_size))
        return false;
    if (!update_headers(copy))
        return false;
    if (!mirror_update(&copy->sidecar, sidecar_size))
        return false;
    if (!mirror_update(&copy->dump, dump_size))
        return false;
    if (!dump_copy_may_be_renewed(copy)) /* else the latest records are in other files */
        copy->complete_until = now;
    agent_trim_report_progress(copy->sidecar.original, copy->seat, mirror_progress(&copy->sidecar));
    agent_trim_report_progress(copy->dump.original, copy->seat, mirror_progress(&copy->dump));
    return true;
}

bool dump_copy_update(struct dump_copy *copy) {
    if (!copy->is_behind) {
        if (update_records(copy))
            return true;
        if (errno != ENODATA)
            return false;
        copy->is_behind = true;
        begin_gap(copy);
    }
    return update_headers(copy);
}

uint64_t dump_copy_backlog(const struct dump_copy *copy) {
    uint64_t dump_size, sidecar_size, copied = copy->dump.size + copy->sidecar.size;
    if (copy->is_behind || !measure(&copy->dump, &dump_size) || !measure(&copy->sidecar, &sidecar_size))
        return 0;
    return dump_size + sidecar_size > copied ? dump_size + sidecar_size - copied : 0;
}

/* A copy that has fallen behind may end inside a record. */
static bool append_after_whole_records(struct mirror *mirror, const struct record_format *format,
                                       const struct buffer *records) {
    AUTO(file_view) struct file_view file;
    struct error ignored;
    if (!file_view_init_open(&file, mirror->copy, "", &ignored))
        return false;
    struct record_reader reader;
    uint64_t end = mirror->first;
    uint64_t size = file.size < mirror_copy_size(mirror) ? file.size : mirror_copy_size(mirror);
    if (record_reader_init(&reader, format, "", cursor_over(file.data, size), &ignored))
        for (struct record record; record_next(&reader, &record, &ignored) == RECORD_FOUND;)
            end = (uint64_t)(reader.rest.at - file.data);
    return mirror_replace_end(mirror, end, records);
}

/* The gap's record comes last, and gets its true time when the gap ends. */
static bool append_gap(struct dump_copy *copy) {
    AUTO(buffer) struct buffer records = {0};
    if (!append_after_whole_records(&copy->dump, &jitdump_format, &records))
        return false;
    sampling_append_notice(&records, agent_now(copy), NOTICE_LOST, 0);
    size_t offset = record_begin(&records, SIDECAR_GAP, agent_now(copy));
    buffer_append_varint(&records, copy->gap_start);
    record_end(&records, offset, 0);
    if (!append_after_whole_records(&copy->sidecar, &sidecar_format, &records))
        return false;
    copy->gap_record = mirror_copy_size(&copy->sidecar) - (records.size - offset);
    return true;
}

/* For a recorder that has joined after the files were trimmed, and so has missed nothing of its own time. */
static bool start_over(struct dump_copy *copy) {
    const struct buffer nothing = {0};
    if (!mirror_replace_end(&copy->dump, copy->dump.first, &nothing))
        return false;
    if (!mirror_replace_end(&copy->sidecar, copy->sidecar.first, &nothing))
        return false;
    copy->gap_start = 0;
    return true;
}

bool dump_copy_follow(struct dump_copy *copy, int dump, int sidecar) {
    uint16_t renewals = (uint16_t)(read_header(sidecar).state.renewals - copy->state.renewals);
    if (renewals > 1) {
        copy->is_behind = true;
        begin_gap(copy);
    }
    if (copy->is_behind) {
        bool is_ready = copy->complete_until ? append_gap(copy) : start_over(copy);
        if (!is_ready)
            return false;
    }
    copy->is_behind = false;
    mirror_follow(&copy->dump, dump);
    mirror_follow(&copy->sidecar, sidecar);
    return true;
}

bool dump_copy_end_gap(struct dump_copy *copy) {
    if (!copy->gap_record)
        return true;
    uint64_t now = agent_now(copy);
    if (!write_exactly(copy->sidecar.copy, &now, sizeof now,
                       copy->gap_record + offsetof(struct jitdump_prefix, timestamp)))
        return false;
    copy->gap_start = copy->gap_record = 0;
    return update_headers(copy);
}

void dump_copy_abandon(struct dump_copy *copy) {
    begin_gap(copy);
    update_headers(copy);
}

/* An agent of release 0.2.0 gives only the reason. */
int dump_copy_write_error(const struct dump_copy *copy) {
    if (copy->state.stop_reason == SIDECAR_LIMIT)
        return EFBIG;
    if (copy->state.stop_reason == SIDECAR_WRITE_FAILED && !copy->state.write_error)
        return EIO;
    return copy->state.write_error;
}

bool dump_copy_has_trimmed_originals(const struct dump_copy *copy) {
    return agent_trim_offset(copy->dump.original) || agent_trim_offset(copy->sidecar.original);
}
