/* One jitdump and its sidecar, indexed. The details of a piece of code are decoded only if it is sampled. */
#pragma once

#include "base/rooted_path.h"
#include "format/jitdump_reader.h"
#include "format/perf_records.h"
#include "format/sidecar_reader.h"
#include "format/spans.h"
#include "profile/frames.h"
#include "profile/history.h"

struct dump_code {
    struct dump_index *dump;
    uint64_t index, address, size;
    const char *name;
    const uint8_t *bytes;
    struct jitdump_rows rows;
    struct cursor inlines;       /* the ranges of its record; `at` is NULL if it has none */
    struct cursor rule_rows;     /* the same for its frames record */
    struct code_frames *decoded; /* NULL until it is needed */
};

/* Code comes to an address, or leaves it. */
struct dump_change {
    uint64_t time, address;
    struct dump_code *code;
    size_t order; /* in the file */
    bool is_arrival;
};

struct dump_thread {
    uint64_t time;
    uint32_t tid; /* in the JVM's pid namespace */
    const char *name;
};

/* A methods record. */
struct dump_table {
    uint64_t time;
    struct cursor methods;
};

/* A class or method record. */
struct dump_definition {
    uint32_t id;
    uint64_t owner;
    const char *texts[2];
    struct cursor paths;
    struct frame frame; /* a method's, once it is needed */
};

/* How the dump's timestamps relate to the recording's. */
struct dump_clock {
    bool is_monotonic;                       /* the recording was made with -k1 */
    struct perf_time_conversion from_cycles; /* its multiplier is 0 if there is none */
};

struct dump_index {
    char *path, *sidecar_path;
    struct file_view file, sidecar;
    struct rooted_rules rules; /* for the files beside the dump */
    struct jitdump_header header;
    struct dump_clock clock;
    bool is_timed; /* its times, all converted, can be compared with the samples' */
    bool is_jvm;
    VECTOR(struct dump_change) changes;
    struct map codes; /* by index */

    bool has_sidecar;
    uint64_t described_through; /* the last code index for which "no inlines record" means that nothing is inlined */
    uint64_t coarse_through;
    bool lacks_frame_pointers;
    enum sidecar_stop_reason stop_reason;
    VECTOR(struct period) gaps; /* when the agent was not writing; in order */
    VECTOR(struct dump_thread) threads;
    VECTOR(struct span) spans; /* with thread ids in the JVM's pid namespace */
    struct span_pairing pairing;
    VECTOR(struct dump_table) tables; /* until they are entered into `methods` */
    struct history methods;           /* to struct sidecar_method, by its address and by its bytecodes' */
    struct map definitions;           /* by number */
};

/* Takes over the view, and looks for the sidecar beside the path. NULL, with a warning, if the file is no usable dump.
 * What is whole of a damaged file is used, with a warning. */
struct dump_index *dump_index_create(struct store *store, const char *path, struct file_view file,
                                     struct rooted_rules rules, const struct dump_clock *clock, bool is_jvm);

/* The same for bytes in memory, which it borrows. The sidecar may be empty. */
struct dump_index *dump_index_create_from_bytes(struct store *store, const char *path, struct cursor file,
                                                struct cursor sidecar, const struct dump_clock *clock);
void dump_index_destroy(struct dump_index *dump);

/* Whether the agent was not writing at that time. Narrows `valid` to when the answer holds. */
bool dump_index_is_in_gap(const struct dump_index *dump, uint64_t time, struct period *valid);
