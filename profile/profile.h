/* A profile: one stream of samples, whatever their sources. Reports need only this and sample.h. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/period.h"
#include "profile/sample.h"

struct kernel_image;
struct profile;
struct profile_outline;
struct span_type;

/* Files that were held open while they were mapped. `find` gives a descriptor, which stays its own, or -1. */
struct mapped_files {
    int (*find)(void *holder, const char *path, uint64_t identity);
    void *holder;
};

/* `find` gives a period outside which no sample will be wanted. It is shown what profile_all_times will give. */
struct wanted_time {
    struct period (*find)(const void *argument, const struct profile_outline *all_times);
    const void *argument;
};

/* What "monitor" knows of one of its rounds, which is an unfinished recording of one JVM. */
struct profile_round {
    struct period period;
    uint64_t wall_clock_offset;
    const char *preferred_event; /* may be "" */
    const char *const *labels;   /* as for profile_process_label */
    size_t label_count;
    const struct kernel_image *kernel_image; /* NULL unless the round is of this boot */
};

struct profile_options {
    const char *input;              /* a recording, a pack, or a folder of packs */
    const char *const *more_inputs; /* to merge with it */
    size_t more_input_count;
    const char *needs_recording;            /* if it is set, the job for which the input must be one recording */
    struct wanted_time wanted_time;         /* may be zeroed */
    const char *jit_dir, *symfs, *kallsyms; /* each may be NULL */
    bool skips_symbols;                     /* native and kernel frames need no names */
    struct mapped_files mapped_files;       /* may be zeroed */
    const struct profile_round *round;      /* NULL unless the input is one */
    /* Called now and then, if set. `stage` is a phrase such as "reading". A `total` of 0 is not known. */
    void (*progress)(const char *stage, uint64_t done, uint64_t total);
};

/* What is known of a profile before its samples are visited. */
struct profile_outline {
    const char *name; /* for messages and titles */
    const struct sample_event *events;
    size_t event_count;          /* at least 1 */
    const char *preferred_event; /* the first that "record -e" named, or NULL */
    /* "cpu": all CPU events as one, in nanoseconds. Samples keep their own event; report/selection.h converts them. */
    struct sample_event all_cpu;
    bool has_several_cpu_events;           /* apart from the parts of one */
    bool joins_cpu;                        /* "cpu" means `all_cpu`, because no single event will do */
    struct sample_intervals cpu_intervals; /* of the packs that were merged, as far as they tell */
    size_t pack_count;                     /* of those that are read */
    uint64_t sample_count;
    uint64_t first_time, last_time; /* of the samples */
    bool has_wall_clock;
    uint64_t wall_clock_offset; /* added to a sample's time, it gives nanoseconds since 1970 */
    bool has_jvm;
    const struct sample_process *jvms; /* in the order in which they began, also those with no samples */
    size_t jvm_count;
};

/* Reads all but the samples' stacks. The options' strings are borrowed. */
struct profile *profile_create(const struct profile_options *options, struct error *error);

/* The same for a recording or a pack in memory, which it borrows. */
struct profile *profile_create_from_bytes(const struct profile_options *options, struct cursor bytes,
                                          struct error *error);
void profile_destroy(struct profile *profile);

/* For AUTO(profile). */
static inline void profile_deinit(struct profile **profile) {
    profile_destroy(*profile);
}

const struct profile_outline *profile_outline(const struct profile *profile);

/* Its name and times also take in the packs that `wanted_time` has left out. Of the rest, only whether `sample_count`
 * is 0 counts. */
const struct profile_outline *profile_all_times(const struct profile *profile);

/* Sets the outline's `joins_cpu`, for a comparison with a profile whose CPU event is another. */
void profile_join_cpu(struct profile *profile);

/* Goes through all samples once, and adds a warning for each thing that those which were wanted lack. */
void profile_visit(struct profile *profile, const struct sample_visitor *visitor);

/* A zeroed struct packs everything. */
struct profile_packing {
    const struct sample_event *event; /* if it is set, only the wholes of what it covers */
    bool is_selection;                /* `visit` leaves samples out */
    /* In place of profile_visit, once for each event. */
    void (*visit)(void *argument, struct profile *profile, const struct sample_visitor *visitor);
    void *argument;
};

/* Appends the bytes of a pack. Nothing may have been visited before, or its warnings would count for all events. */
void profile_pack(struct profile *profile, const struct profile_packing *packing, struct buffer *out);

const char *profile_text(const struct profile *profile, uint32_t name);

/* A new place with one mark, for a report that changes stacks. */
const struct place *profile_add_mark(struct profile *profile, const char *name);

bool profile_has_spans(const struct profile *profile, const struct span_type *type);
bool profile_is_in_span(const struct profile *profile, const struct span_type *type, const struct sample *sample);

/* Moves `span` on to the first that ends after it, for a type that concerns the whole process. False if none does. */
bool profile_next_span(const struct profile *profile, const struct span_type *type, uint32_t process_number,
                       struct period *span);

/* The paths of the files that the profile is read from, and then NULL. */
const char *profile_file(const struct profile *profile, size_t index);

/* Whether the path leads to a file that the profile is read from. */
bool profile_reads_file(const struct profile *profile, const char *path);

/* The path of the libjvm.so that the process with this number had mapped, or NULL. */
const char *profile_jvm_library(const struct profile *profile, uint32_t process_number);

/* What is known of the process with this number, as "KEY=VALUE" with OpenTelemetry's keys, and then NULL. */
const char *profile_process_label(const struct profile *profile, uint32_t process_number, size_t index);

/* The paths of the sidecars that were found, and then NULL. */
const char *profile_sidecar(const struct profile *profile, size_t index);

/* A warning is a sentence with cause and cure. The same text is kept once. */
void profile_warn(struct profile *profile, const char *format, ...) __attribute__((format(printf, 2, 3)));
size_t profile_warning_count(const struct profile *profile);
const char *profile_warning(const struct profile *profile, size_t index);
