/* Decodes the kernel's records. Pointers lead into the record. Each function is false if the record is malformed. */
#pragma once

#include "format/perf_file.h"

struct perf_sample {
    const struct perf_event *event;
    uint64_t ip, time, period; /* the time is UINT64_MAX if it was not recorded */
    uint32_t pid, tid, cpu;    /* each is UINT32_MAX if it was not recorded */
    bool is_in_kernel, is_in_guest;
    /* For rewriting: where the ip is, or NULL; and the whole field that holds the chain, or where that would be. */
    const uint8_t *ip_field;
    struct cursor chain_field;
    struct cursor user_state_field; /* the same for the registers and the stack together */
    struct cursor counts;           /* the field that PERF_SAMPLE_READ adds */
    struct cursor chain;            /* addresses, leaf first, among PERF_CONTEXT marks */
    struct cursor registers;        /* the user registers of attr.sample_regs_user; empty for a 32-bit process */
    struct cursor stack;            /* the valid part of the copy of the user stack */
};

/* The value of one counter, which perf read when it took a sample. */
struct perf_count {
    const struct perf_event *event; /* NULL if its id is not known */
    uint64_t id, value;
};

/* The user's part of the call chains of earlier samples. */
struct perf_deferred_chain {
    uint64_t cookie;
    uint32_t tid;
    struct cursor chain; /* with no PERF_CONTEXT marks */
};

struct build_id {
    uint8_t size; /* 0 if there is none */
    uint8_t bytes[PERF_MAX_BUILD_ID_SIZE];
};

struct perf_mapping {
    uint32_t pid;
    uint64_t start, size, file_offset;
    uint64_t inode; /* 0 if it is not known */
    struct build_id build_id;
    const char *path;
    bool is_executable, is_in_kernel;
};

/* A COMM, FORK or EXIT record. */
struct perf_task {
    uint32_t pid, tid, parent_pid, parent_tid;
    const char *name;
};

/* Turns time-stamp counter values into the recording's time. */
struct perf_time_conversion {
    uint64_t shift, multiplier, zero;
};

bool perf_decode_sample(const struct perf_file *file, const struct perf_record *record, struct perf_sample *sample);
bool perf_decode_mapping(const struct perf_record *record, struct perf_mapping *mapping);
bool perf_decode_task(const struct perf_record *record, struct perf_task *task);

bool perf_decode_deferred_chain(const struct perf_file *file, const struct perf_record *record,
                                struct perf_deferred_chain *deferred);

/* The sample's nth counter. False if it has no such, or its counters have no ids. */
bool perf_sample_count(const struct perf_file *file, const struct perf_sample *sample, uint64_t index,
                       struct perf_count *count);

/* Reads the next entry of the build-id feature. */
bool perf_next_build_id(struct cursor *entries, struct build_id *id, const char **path);

/* When a record that is no sample happened; 0 if it does not say, as for what perf found running at its start. */
uint64_t perf_record_time(const struct perf_file *file, const struct perf_record *record);

/* Appends the fields that end every record but a sample. */
void perf_append_sample_id(struct buffer *out, const struct perf_event *event, uint32_t pid, uint32_t tid,
                           uint64_t time);

/* How many addresses a call chain has, without its marks. */
uint64_t perf_chain_depth(struct cursor chain);

/* `number` is perf's, such as PERF_REG_X86_BP. */
bool perf_sample_register(const struct perf_sample *sample, unsigned number, uint64_t *value);

static inline bool perf_is_mapping(uint32_t record_type) {
    return record_type == PERF_RECORD_MMAP || record_type == PERF_RECORD_MMAP2;
}

/* With its path, this tells a mapped file from others: its inode, or else the start of its build id. */
static inline uint64_t perf_mapping_identity(const struct perf_mapping *mapping) {
    uint64_t start;
    memcpy(&start, mapping->build_id.bytes, sizeof start);
    return mapping->inode ? mapping->inode : start;
}

static inline uint64_t perf_convert_cycles(const struct perf_time_conversion *by, uint64_t cycles) {
    return by->zero + (uint64_t)((unsigned __int128)cycles * by->multiplier >> (by->shift & 63));
}

/* Older perfs pad an id to 20 bytes with zeros, and do not state its size. */
static inline bool build_id_equals(const struct build_id *a, const struct build_id *b) {
    return a->size && b->size && !memcmp(a->bytes, b->bytes, sizeof a->bytes);
}
