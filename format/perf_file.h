/* A recording, in the file, pipe or folder format: its events, its features, and where its records are. */
#pragma once

#include "base/input.h"
#include "base/memory.h"
#include "format/perf_stream.h"

enum { PERF_MAX_EVENTS = 1 << 16 };

/* One thing that was measured, such as cpu-clock. */
struct perf_event {
    struct perf_event_attr attr; /* the fields that this program knows */
    struct cursor attr_bytes;    /* all of them */
    struct cursor ids;           /* uint64_t each */
    char *name;
    bool is_off_cpu;        /* from perf 6.16, "--off-cpu" keeps a sample's true fields in its raw data */
    bool has_link_register; /* a sample's chain may lack the leaf's caller, which that register then holds */
};

struct perf_part {
    char *path;
    struct file_view view;
    const uint8_t *start;
    struct cursor records;
};

typedef void perf_progress(const char *stage, uint64_t done, uint64_t total);

struct perf_file {
    perf_progress *progress;          /* may be NULL */
    VECTOR(struct perf_event) events; /* at least one */
    struct map events_by_id;          /* to the index */
    VECTOR(struct perf_part) parts;   /* several for --threads */
    bool has_feature[PERF_FEATURE_COUNT];
    struct cursor features[PERF_FEATURE_COUNT];
    struct buffer piped_build_ids;
    bool is_unfinished; /* perf never completed it, or its end is missing */
};

/* "-" is standard input, which is copied to a temporary file, as is a FIFO. Call deinit after a failure too. */
bool perf_file_init(struct perf_file *file, const char *path, perf_progress *progress, struct error *error);

/* The same for bytes in memory, which it borrows. */
bool perf_file_init_bytes(struct perf_file *file, const char *name, struct cursor bytes, struct error *error);
/* The same for a file that is open, which it takes over. */
bool perf_file_init_input(struct perf_file *file, struct input *input, perf_progress *progress, struct error *error);
void perf_file_deinit(struct perf_file *file);

/* A feature that is one string, such as PERF_FEATURE_OS_RELEASE; "" if it is missing. */
const char *perf_file_text(const struct perf_file *file, enum perf_feature feature);

/* What to add to the recording's times to get those of the wall clock. False if perf did not note it. */
bool perf_file_wall_clock(const struct perf_file *file, uint64_t *offset);

static inline bool perf_event_is_clock(const struct perf_event *event) {
    return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config <= PERF_COUNT_SW_TASK_CLOCK;
}

/* It takes no samples, and only carries the records of mappings and names. */
static inline bool perf_event_is_dummy(const struct perf_event *event) {
    return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

/* Whether a chain that we write for its sample is complete, and takes the place of the registers and the stack. Stock
 * perf would add a caller from the link register once more. */
static inline bool perf_event_loses_user_state(const struct perf_event *event) {
    return event->attr.sample_type & PERF_SAMPLE_STACK_USER || event->has_link_register;
}

/* What such an event states as the size of its stack copies, if it had none. */
enum { PERF_STACK_OF_LINK_REGISTER = 8 };

/* Whether its call chains are complete in that way. The event still states the size of the copies. */
static inline bool perf_event_is_unwound(const struct perf_event *event) {
    return event->attr.sample_stack_user && !(event->attr.sample_type & PERF_SAMPLE_STACK_USER);
}

/* Reads the records of all parts, in the order in which they are stored, which is not that of time. */
struct perf_reader {
    const struct perf_file *file;
    const char *stage; /* for the progress line */
    uint64_t count;
    size_t part;
    struct perf_stream stream;
    const uint8_t *released; /* pages before this are no longer resident */
    uint64_t done, total;    /* bytes */
    bool has_fault;          /* a part was cut or damaged, and what came before that was read */
    struct error fault;
};

void perf_reader_init(struct perf_reader *reader, const struct perf_file *file, const char *stage);
void perf_reader_deinit(struct perf_reader *reader);
bool perf_reader_next(struct perf_reader *reader, struct perf_record *record);
