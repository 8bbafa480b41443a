/* One jitdump and its sidecar, indexed. The details of a piece of code are decoded only if it is sampled. */
#pragma once

#include "base/rooted_path.h"
#include "format/jitdump_reader.h"
#include "format/perf_records.h"
#include "format/sidecar_reader.h"
#include "format/spans.h"
#include "profile/frames.h"
#include "profile/history.h"
#include "profile/symbols/threads.h"

struct dump_code {
    struct dump_index *dump;
    uint64_t index, address, size;
    const char *name;
    const uint8_t *bytes;
    enum compiler compiler;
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
    uint32_t tid; /* in the JVM's pid namespace */
    struct jvm_name name;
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
    VECTOR(struct dump_change) changes; /* until they are entered into the process's history */
    struct map codes;                   /* by index, while the files are first read */
    uint64_t last_timestamp;            /* of any record, unconverted */

    bool has_sidecar;
    uint32_t main_name;         /* among the store's strings; 0 if it is not known */
    uint64_t described_through; /* the last code index for which "no inlines record" means that nothing is inlined */
    uint64_t coarse_through;
    uint64_t attach_end; /* before this time, code that the agent never saw may have been at any address */
    bool lacks_frame_pointers;
    enum sidecar_stop_reason stop_reason;
    VECTOR(struct period) gaps; /* when the agent was not writing; in order */
    VECTOR(struct dump_thread) threads;
    uint64_t names_end;        /* from when renames went unwritten, or 0 */
    VECTOR(struct span) spans; /* with thread ids in the JVM's pid namespace */
    struct span_pairing pairing;
    VECTOR(struct period) pauses; /* the collector's, which are among the spans too if the user asked for its events */
    bool has_samples;             /* of the agent's own */
    struct map host_ids;          /* by a thread's id in the JVM's pid namespace, if that is not perf's */

    struct record_reader sidecar_records; /* at the first one */
    struct dump_tables *tables;           /* NULL while they are closed */
    struct dump_tables_in_use *in_use;    /* NULL if they need never give way to another dump's */
    unsigned openings;

    /* What samples have needed. The values are in the store. */
    struct map method_frames;  /* by number, to struct frame */
    struct map kept_methods;   /* by where the entry is, to struct sidecar_method */
    struct map method_answers; /* by address in the JVM */
};

/* Takes over the view, and looks for the sidecar beside the path. NULL, with a warning, if the file is no usable dump.
 * What is whole of a damaged file is used, with a warning. */
struct dump_index *dump_index_create(struct store *store, const char *path, struct file_view file,
                                     struct rooted_rules rules, const struct dump_clock *clock, bool is_jvm);

/* The same for bytes in memory, which it borrows. The sidecar may be empty. */
struct dump_index *dump_index_create_from_bytes(struct store *store, const char *path, struct cursor file,
                                                struct cursor sidecar, const struct dump_clock *clock);
void dump_index_destroy(struct dump_index *dump);

/* A record's timestamp on the recording's clock. */
uint64_t dump_index_time(const struct dump_index *dump, uint64_t timestamp);

/* Both files stay mapped, but no longer count as memory until they are read again. */
void dump_index_release_pages(const struct dump_index *dump);

/* Whether the agent was not writing at that time. Narrows `valid` to when the answer holds. */
bool dump_index_is_in_gap(const struct dump_index *dump, uint64_t time, struct period *valid);
