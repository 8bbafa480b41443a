/* A pack's header and blocks. docs/formats.md says what their columns hold. */
#pragma once

#include <zstd.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/period.h"

#define PACK_ENDING ".jvmprof"

enum {
    PACK_VERSION = 1,
    PACK_MOST_SAMPLES = 1 << 16,  /* in a block */
    PACK_MOST_DEPTH = 1 << 14,    /* of a stack */
    PACK_LARGEST_BLOCK = 1 << 28, /* once it is unpacked */
};

/* A block is padded until it is large enough for what it asks of a reader, so a small pack is always a small job. */
enum {
    PACK_CONTENT_PER_BYTE = 64,
    PACK_FRAMES_PER_BYTE = 64,    /* in the places that a block of tables adds to stacks */
    PACK_LOAD_PER_BYTE = 1 << 16, /* a sample's load is that of its frames, and the length of its thread's texts */
    PACK_FRAME_LOAD = 128,        /* and the length of its texts */
};

static inline uint64_t pack_least_outline(uint64_t event_count, uint64_t process_count) {
    return event_count * (32 + process_count / 8);
}

enum pack_flag { PACK_HAS_WALL_CLOCK = 1, PACK_HAS_SAMPLES = 2 };

/* It is all that must be read to know whether a time concerns the pack. */
struct pack_header {
    char magic[8];
    uint32_t version, flags;
    uint64_t wall_clock_offset;
    uint64_t first_time, last_time; /* from which offsets in time count */
    uint64_t earliest, latest;      /* of the samples themselves */
    uint32_t unused, checksum;
};

enum pack_block_type { PACK_OUTLINE = 1, PACK_TABLES = 2, PACK_SAMPLES = 3, PACK_END = 4 };

enum { PACK_FACTS, PACK_EVENTS, PACK_PROCESSES, PACK_JVMS, PACK_WARNINGS, PACK_SPANS };
enum {
    PACK_THREADS,
    PACK_SHAPES,
    PACK_CHOICES,
    PACK_PLACES,
    PACK_METHODS,
    PACK_LINES,
    PACK_KINDS,
    PACK_NAMES,
    PACK_TEXTS
};
enum { PACK_THREAD_OF, PACK_EVENT_OF, PACK_CPU_OF, PACK_TIME_OF, PACK_WEIGHT_OF, PACK_STACK_OF, PACK_INTERVAL_OF };
enum { PACK_MOST_COLUMNS = PACK_TEXTS + 1 };

enum pack_event_flag { PACK_COUNTS_WEIGHT = 1, PACK_IS_CPU = 2, PACK_IS_SNAPSHOT = 4 };

/* What a frame's number in the column of kinds is made of. */
enum { PACK_KIND_MASK = 15, PACK_MAKER_SHIFT = 4, PACK_MAKER_MASK = 7, PACK_IS_ELSEWHERE = 128 };

struct pack_block {
    uint32_t type;
    uint32_t event; /* for PACK_SAMPLES: the one that all count as */
    struct cursor packed;
};

/* A zeroed struct has empty columns. */
struct pack_columns {
    struct buffer of[PACK_MOST_COLUMNS];
    uint64_t least_size; /* of their block */
};

/* The same for reading. A zeroed struct may be used for one block after another. */
struct pack_content {
    struct cursor of[PACK_MOST_COLUMNS];
    struct buffer bytes;
    ZSTD_DCtx *zstd;
};

bool pack_is_in(struct cursor file);

/* It sets the magic, the version and the checksum. */
void pack_append_header(struct buffer *out, struct pack_header header);

/* Leaves the cursor at the first block. `name` is for the error. */
bool pack_read_header(struct cursor *file, const char *name, struct pack_header *header, struct error *error);

/* Empties the columns. */
void pack_append_block(struct buffer *out, enum pack_block_type type, uint32_t event, struct pack_columns *columns);
void pack_columns_deinit(struct pack_columns *columns);

/* False unless a whole block with the right checksum comes next. */
bool pack_next_block(struct cursor *file, struct pack_block *block);

/* False if it is damaged. The columns last until the next call. */
bool pack_unpack(struct pack_content *content, const struct pack_block *block);
bool pack_has_overrun(const struct pack_content *content);
void pack_content_deinit(struct pack_content *content);

/* A difference of either sign. A rise is even, and a fall odd. */
static inline void pack_append_change(struct buffer *column, uint64_t change) {
    buffer_append_varint(column, change << 1 ^ -(change >> 63));
}

static inline uint64_t pack_read_change(struct cursor *column) {
    uint64_t stored = cursor_varint(column);
    return stored >> 1 ^ -(stored & 1);
}

/* What a thread's next sample in a block is expected to be like. */
struct pack_stride {
    uint64_t time, step, weight;
    bool has_begun;
};

/* `time` is that of the sample before it in the block, of any thread. */
static inline uint64_t pack_expected_time(const struct pack_stride *stride, uint64_t time) {
    return stride->has_begun ? stride->time + stride->step : time;
}

static inline void pack_take_step(struct pack_stride *stride, uint64_t time, uint64_t weight) {
    *stride = (struct pack_stride){time, stride->has_begun ? time - stride->time : 0, weight, true};
}
