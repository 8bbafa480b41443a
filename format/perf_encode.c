/* The layouts are those in the comments of linux/perf_event.h. */
#include "format/perf_encode.h"

#include <sys/mman.h>
#include <time.h>

#define WORD sizeof(uint64_t)

enum { LONGEST_NAME = 4000 };

size_t perf_encode_begin(struct buffer *out, uint32_t type, uint16_t misc) {
    size_t offset = out->size;
    buffer_append(out, &(struct perf_event_header){type, misc, 0}, sizeof(struct perf_event_header));
    return offset;
}

void perf_encode_end(struct buffer *out, size_t offset) {
    uint16_t size = (uint16_t)(out->size - offset);
    buffer_patch(out, offset + offsetof(struct perf_event_header, size), &size, sizeof size);
}

void perf_encode_pad(struct buffer *out, size_t offset) {
    buffer_append(out, &(uint64_t){0}, -(out->size - offset) % WORD);
}

static void append_between(struct buffer *out, const uint8_t *from, const uint8_t *to) {
    buffer_append(out, from, (size_t)(to - from));
}

void perf_encode_copy(struct buffer *out, const struct perf_record *record) {
    size_t offset = perf_encode_begin(out, record->header.type, record->header.misc);
    append_between(out, record->body.at, record->body.end);
    perf_encode_end(out, offset);
    append_between(out, record->trailing.at, record->trailing.end);
}

static void append_name(struct buffer *out, size_t offset, const char *name) {
    buffer_append(out, name, strnlen(name, LONGEST_NAME));
    buffer_append_byte(out, 0);
    perf_encode_pad(out, offset);
}

void perf_encode_mapping(struct buffer *out, const struct perf_event *event, const struct perf_mapping *mapping,
                         uint64_t time) {
    const struct build_id *id = &mapping->build_id;
    uint16_t misc = PERF_RECORD_MISC_USER | (id->size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0);
    size_t offset = perf_encode_begin(out, PERF_RECORD_MMAP2, misc);
    BUFFER_APPEND(out, uint32_t, mapping->pid, mapping->pid);
    BUFFER_APPEND(out, uint64_t, mapping->start, mapping->size, mapping->file_offset);
    if (id->size) {
        BUFFER_APPEND(out, uint8_t, id->size, 0, 0, 0);
        buffer_append(out, id->bytes, sizeof id->bytes);
    } else {
        BUFFER_APPEND(out, uint64_t, 0, mapping->inode, 0); /* between the device and the generation */
    }
    BUFFER_APPEND(out, uint32_t, PROT_READ | PROT_EXEC, MAP_PRIVATE);
    append_name(out, offset, mapping->path);
    perf_append_sample_id(out, event, mapping->pid, mapping->pid, time);
    perf_encode_end(out, offset);
}

static void encode_comm(struct buffer *out, uint16_t misc, const struct perf_event *event, const struct perf_task *task,
                        uint64_t time) {
    size_t offset = perf_encode_begin(out, PERF_RECORD_COMM, misc);
    BUFFER_APPEND(out, uint32_t, task->pid, task->tid);
    append_name(out, offset, task->name);
    perf_append_sample_id(out, event, task->pid, task->tid, time);
    perf_encode_end(out, offset);
}

void perf_encode_name(struct buffer *out, const struct perf_event *event, const struct perf_task *task, uint64_t time) {
    encode_comm(out, 0, event, task, time);
}

void perf_encode_exec(struct buffer *out, const struct perf_event *event, const struct perf_task *task, uint64_t time) {
    encode_comm(out, PERF_RECORD_MISC_COMM_EXEC, event, task, time);
}

void perf_encode_with_chain(struct buffer *out, const struct perf_record *record, const struct perf_sample *sample,
                            uint64_t ip, const uint64_t *chain, size_t depth) {
    uint64_t type = sample->event->attr.sample_type;
    struct cursor dropped = sample->user_state_field;
    if (!perf_event_loses_user_state(sample->event))
        dropped.end = dropped.at;
    size_t offset = perf_encode_begin(out, PERF_RECORD_SAMPLE, record->header.misc);
    size_t body = out->size;
    append_between(out, record->body.at, sample->chain_field.at);
    if (sample->ip_field)
        buffer_patch(out, body + (size_t)(sample->ip_field - record->body.at), &ip, sizeof ip);
    if (type & PERF_SAMPLE_CALLCHAIN) {
        size_t others = record->header.size + WORD - cursor_left(&sample->chain_field) - cursor_left(&dropped);
        size_t room = (UINT16_MAX - others) / WORD;
        size_t kept = depth < room ? depth : room;
        BUFFER_APPEND(out, uint64_t, kept);
        buffer_append(out, chain, kept * WORD);
    }
    append_between(out, sample->chain_field.end, dropped.at);
    append_between(out, dropped.end, record->body.end);
    perf_encode_end(out, offset);
}

void perf_encode_trimmed(struct buffer *out, const struct perf_record *record, const struct perf_sample *sample) {
    size_t filled = cursor_left(&sample->stack);
    if (!filled) {
        perf_encode_copy(out, record);
        return;
    }
    size_t offset = perf_encode_begin(out, PERF_RECORD_SAMPLE, record->header.misc);
    append_between(out, record->body.at, sample->stack.at - WORD);
    BUFFER_APPEND(out, uint64_t, filled + -filled % WORD);
    size_t copy = out->size;
    buffer_append(out, sample->stack.at, filled);
    perf_encode_pad(out, copy);
    BUFFER_APPEND(out, uint64_t, filled);
    append_between(out, sample->user_state_field.end, record->body.end);
    perf_encode_end(out, offset);
}

void perf_encode_build_id(struct buffer *out, const char *path, const struct build_id *id, bool is_in_kernel) {
    uint16_t mode = is_in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    size_t offset = perf_encode_begin(out, 0, (uint16_t)(mode | PERF_MISC_BUILD_ID_SIZE));
    BUFFER_APPEND(out, int32_t, -1); /* the host, not a guest */
    buffer_append(out, id->bytes, sizeof id->bytes);
    BUFFER_APPEND(out, uint8_t, id->size, 0, 0, 0);
    append_name(out, offset, path);
    perf_encode_end(out, offset);
}

static size_t begin_feature(struct buffer *out, enum perf_feature feature) {
    size_t offset = perf_encode_begin(out, PERF_USER_FEATURE, 0);
    BUFFER_APPEND(out, uint64_t, feature);
    return offset;
}

static void end_feature(struct buffer *out, size_t offset) {
    perf_encode_pad(out, offset);
    perf_encode_end(out, offset);
}

/* A feature's string has its padded size before it. */
static void append_sized_text(struct buffer *out, const char *text) {
    size_t size = strnlen(text, LONGEST_NAME) + 1;
    BUFFER_APPEND(out, uint32_t, (uint32_t)(size + -size % WORD));
    append_name(out, out->size, text);
}

void perf_encode_pipe_header(struct buffer *out, const struct perf_event *event) {
    BUFFER_APPEND(out, uint64_t, PERF_FILE_MAGIC, PERF_PIPE_HEADER_SIZE);
    size_t offset = perf_encode_begin(out, PERF_USER_ATTRIBUTE, 0);
    buffer_append(out, &event->attr, event->attr.size);
    append_between(out, event->ids.at, event->ids.end);
    perf_encode_end(out, offset);

    offset = begin_feature(out, PERF_FEATURE_EVENT_DESC);
    BUFFER_APPEND(out, uint32_t, 1, event->attr.size);
    buffer_append(out, &event->attr, event->attr.size);
    BUFFER_APPEND(out, uint32_t, (uint32_t)(cursor_left(&event->ids) / WORD));
    append_sized_text(out, event->name);
    append_between(out, event->ids.at, event->ids.end);
    end_feature(out, offset);
}

void perf_encode_text_feature(struct buffer *out, enum perf_feature feature, const char *text) {
    size_t offset = begin_feature(out, feature);
    append_sized_text(out, text);
    end_feature(out, offset);
}

void perf_encode_clock_feature(struct buffer *out, uint64_t wall_time, uint64_t monotonic_time) {
    enum { VERSION = 1 };
    size_t offset = begin_feature(out, PERF_FEATURE_CLOCK_DATA);
    BUFFER_APPEND(out, uint32_t, VERSION, CLOCK_MONOTONIC);
    BUFFER_APPEND(out, uint64_t, wall_time, monotonic_time);
    end_feature(out, offset);
}

void perf_encode_spool_feature(struct buffer *out) {
    size_t offset = begin_feature(out, PERF_FEATURE_SPOOL);
    BUFFER_APPEND(out, uint64_t, 0); /* an empty feature would end the list */
    end_feature(out, offset);
}
