/* Builds recordings for tests, in the pipe format, and folds them. */
#pragma once

#include <time.h>

#include "base/cleanup.h"
#include "format/perf_wire.h"
#include "report/fold.h"

#define SAMPLE_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN)
#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))

/* The words, then the text if any, then the fields that end a record that is no sample. */
static inline void put_record(struct buffer *out, uint32_t type, uint16_t misc, const uint64_t *words, size_t count,
                              const char *text, uint64_t time) {
    size_t offset = out->size;
    buffer_append(out, &(struct perf_event_header){type, misc, 0}, sizeof(struct perf_event_header));
    buffer_append(out, words, count * sizeof *words);
    if (text) {
        buffer_append_text(out, text);
        buffer_append(out, &(uint64_t){0}, 8 - strlen(text) % 8);
    }
    if (type != PERF_RECORD_SAMPLE && type < PERF_USER_ATTRIBUTE)
        buffer_append(out, (uint64_t[]){words[0], time}, 16);
    buffer_patch(out, offset + 6, &(uint16_t){(uint16_t)(out->size - offset)}, 2);
}

/* A cpu-clock event, with the fields that the test has chosen. */
static inline void put_recording_attr(struct buffer *out, struct perf_event_attr attr) {
    union {
        struct perf_event_attr attr;
        uint64_t words[sizeof(struct perf_event_attr) / 8];
    } event = {attr};
    event.attr.type = PERF_TYPE_SOFTWARE;
    event.attr.size = sizeof event;
    event.attr.sample_period = 1000;
    event.attr.sample_id_all = 1;
    event.attr.clockid = CLOCK_MONOTONIC;
    buffer_append(out, (uint64_t[]){PERF_FILE_MAGIC, PERF_PIPE_HEADER_SIZE}, 16);
    put_record(out, PERF_USER_ATTRIBUTE, 0, event.words, sizeof event / 8, NULL, 0);
}

static inline void put_recording_header(struct buffer *out, bool is_monotonic) {
    put_recording_attr(out, (struct perf_event_attr){.sample_type = SAMPLE_FIELDS, .use_clockid = is_monotonic});
}

static inline void put_processor(struct buffer *out, const char *name) {
    uint64_t feature[3] = {PERF_FEATURE_ARCHITECTURE, 12};
    memcpy((char *)feature + 12, name, strlen(name) + 1);
    put_record(out, PERF_USER_FEATURE, 0, feature, ARRAY_LENGTH(feature), NULL, 0);
}

static inline void put_mapping(struct buffer *out, uint64_t time, uint32_t pid, uint64_t start, uint64_t size,
                               const char *path) {
    put_record(out, PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, (uint64_t[]){PAIR(pid, pid), start, size, 0}, 4, path,
               time);
}

static inline void put_name(struct buffer *out, uint64_t time, uint32_t pid, uint32_t tid, const char *name,
                            bool is_exec) {
    put_record(out, PERF_RECORD_COMM, is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0, (uint64_t[]){PAIR(pid, tid)}, 1, name,
               time);
}

static inline void put_fork(struct buffer *out, uint64_t time, uint32_t pid, uint32_t tid, uint32_t parent) {
    put_record(out, PERF_RECORD_FORK, 0, (uint64_t[]){PAIR(pid, parent), PAIR(tid, parent), time}, 3, NULL, time);
}

static inline void put_sample(struct buffer *out, uint64_t time, uint32_t pid, uint32_t tid, uint64_t ip) {
    put_record(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
               (uint64_t[]){ip, PAIR(pid, tid), time, 2, PERF_CONTEXT_USER, ip}, 6, NULL, 0);
}

/* Whether folding succeeded. The caller frees the text either way. */
static inline bool fold_to_text(char **text, struct profile *profile, struct report_options options) {
    size_t size;
    FILE *out = open_memstream(text, &size);
    struct error error;
    bool is_written = fold_write(out, profile, NULL, &options, &error);
    fclose(out);
    return is_written;
}

/* The caller frees the result. NULL if the recording is refused. */
static inline char *fold_bytes(const void *bytes, size_t size, const char *jit_dir, struct report_options options) {
    struct error error;
    struct profile_options input = {.input = "test", .jit_dir = jit_dir};
    struct profile *profile = profile_create_from_bytes(&input, cursor_over(bytes, size), &error);
    if (!profile)
        return NULL;
    char *text;
    fold_to_text(&text, profile, options);
    profile_destroy(profile);
    return text;
}
