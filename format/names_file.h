/* The names file, which lets a finished recording stand on its own. docs/formats.md describes it.
 *
 * It has the names of the sampled addresses that no dump covers, and the frames that stand-ins stand for. A stand-in
 * is a made-up address in a call chain, for a frame that has no address of its own. */
#pragma once

#include "format/records.h"
#include "format/stack_cut.h"

#define NAMES_FOLDER_PREFIX "record-"
#define NAMES_FILE "names"
#define NAMES_IMAGE "frames.so" /* gives stock perf the stand-ins' names */

extern const struct record_format names_format;

enum names_record_id { NAMES_TABLE = 1, NAMES_BLOCK = 2, NAMES_FACT = 3 };

/* What record knew, and the samples do not show. */
#define NAMES_FACT_KERNEL_PERCENT "kernel_percent" /* of the CPU time, if perf did not look into the kernel */
#define NAMES_FACT_NEVER_STARTED "never_started"   /* the point of start= was not reached */
#define NAMES_FACT_NO_PERF "no_perf"               /* why perf was not used */
/* The names that -e gave, in order and joined with commas. "all" is spelled out. */
#define NAMES_FACT_EVENTS "events"
/* "FROM UNTIL FROM UNTIL ...": when the recording was on, in nanoseconds of perf's clock. Empty if it never was. */
#define NAMES_FACT_SAMPLED "sampled"

enum names_table_kind { NAMES_OF_FILE = 1, NAMES_OF_KERNEL = 2, NAMES_OF_PERF_MAP = 3 };

/* What a table is for: a mapped file by its identity and path, the kernel, or a process by its pid. */
struct names_key {
    uint64_t kind, number;
    const char *text;
};

struct names_range {
    uint64_t start, size; /* for a file, in offsets */
    const char *name;
};

/* Above every user address and inject's own, and below the kernel. Each block stands for some lines of one method. */
#define STAND_INS_START 0x0180000000001000ULL
#define STAND_INS_SIZE 0x40000000ULL

/* Each line has two bytes, and the second is used, because some readers look just before a caller's address. */
enum { STAND_IN_LINES = 16, STAND_IN_BLOCK_SIZE = 2 * STAND_IN_LINES };

/* The first blocks are marks, which need no names file. */
enum stand_in_mark {
    STAND_IN_VIRTUAL_THREAD,
    STAND_IN_GUEST,
    STAND_IN_MISSING_CALLER,
    STAND_IN_TRUNCATED = 8, /* plus the enum stack_cut */
    STAND_IN_FIRST_METHOD = 32,
};

struct names_block {
    uint64_t number;
    const char *name, *full_name, *file;
    bool is_elsewhere; /* the file is not the method's own */
    uint32_t lines[STAND_IN_LINES];
    size_t line_count;
};

void names_append_header(struct buffer *out);

/* The ranges follow, in order, and then record_end with the offset that is returned. `*end` starts as 0. */
size_t names_begin_table(struct buffer *out, struct names_key key);
void names_append_range(struct buffer *out, uint64_t *end, struct names_range range);

void names_append_block(struct buffer *out, const struct names_block *block);
void names_append_fact(struct buffer *out, const char *name, const char *value);

/* These are false if the payload ends, or is malformed. Pointers lead into it. */
bool names_read_key(struct cursor *payload, struct names_key *key);
bool names_read_range(struct cursor *payload, uint64_t *end, struct names_range *range);
bool names_read_block(struct cursor payload, struct names_block *block);

static inline uint64_t stand_in_address(uint64_t block, size_t line_index) {
    return STAND_INS_START + block * STAND_IN_BLOCK_SIZE + 2 * line_index + 1;
}

static inline bool stand_in_is_at(uint64_t address) {
    return address - STAND_INS_START < STAND_INS_SIZE;
}

static inline uint64_t stand_in_block(uint64_t address) {
    return (address - STAND_INS_START) / STAND_IN_BLOCK_SIZE;
}

static inline size_t stand_in_line_index(uint64_t address) {
    return (address - STAND_INS_START) % STAND_IN_BLOCK_SIZE / 2;
}
