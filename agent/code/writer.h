/* Turns code and methods into the records of the dump, the sidecar and the perf map, and notes when writing fails.
 * Not thread-safe, but for code_writer_is_stopped. Nothing here calls the JVM. */
#pragma once

#include <stdatomic.h>

#include "agent/code/class_records.h"
#include "agent/code/describer.h"
#include "agent/code/perfmap.h"
#include "agent/hotspot/compilers.h"

/* The members are private. */
struct code_writer {
    struct agent_files *files;
    struct perfmap perfmap;
    struct buffer records, notes; /* for the dump, and for the sidecar */
    struct buffer stub_name;
    struct compiler_layout compiler_layout;
    struct buffer compilers; /* an open record, which waits for another reason to write to the sidecar */
    size_t unloads_size;     /* of those that wait at the start of `notes` */
    uint64_t first_date;     /* from which a name is wrong if `notes` are not written, or 0 */
    uint64_t last_index;
    uint64_t coarse_through; /* an index, or 0 */
    uint32_t edition;        /* how often the files have been renewed */
    struct blob_layout blobs;
    struct buffer rules;
    bool keeps_perfmap, keeps_rules;
    bool has_missed_code;    /* since the last replay began */
    bool has_missed_methods; /* since the last gap ended */
    bool wants_methods;
    uint64_t failures;
    bool has_warned, has_warned_of_perfmap;
    atomic_bool is_stopped;
};

void code_writer_init(struct code_writer *writer, struct agent_files *files, const struct vm *vm);
void code_writer_deinit(struct code_writer *writer);

/* From now on, code is complete only with its line in the perf map. Warns if that cannot be kept. */
void code_writer_keep_perfmap(struct code_writer *writer);

/* The same for its rules. False if this JVM does not tell its frame sizes. */
bool code_writer_keep_rules(struct code_writer *writer, const struct vm *vm);

/* Whether anything of the code remains to be written. */
bool code_writer_lacks(const struct code_writer *writer, const struct code *code);

/* These write what is lacking of the code, and mark that in it. True if the code went into the dump. */
bool code_writer_add_method(struct code_writer *writer, struct code *code, struct describer *answer);
void code_writer_add_stub(struct code_writer *writer, struct code *code, const char *name);

void code_writer_add_unload(struct code_writer *writer, const struct code *code, uint64_t date);

/* One class of the method table. */
void code_writer_add_class(struct code_writer *writer, struct class_records *records);

/* True, once, after the method table has been declared void for a failed write. */
bool code_writer_claim_methods(struct code_writer *writer);

/* Notes that the code written so far was compiled with debug information at safepoints only. */
void code_writer_note_coarse_code(struct code_writer *writer);

/* Writes the records that wait for others. */
void code_writer_flush(struct code_writer *writer);

/* Goes on in new files, which lack all code. That keeps its index and its date when it is written again, so the new
 * files may be read on their own, or after the old. False if there are none. */
bool code_writer_renew(struct code_writer *writer);

static inline uint32_t code_writer_edition(const struct code_writer *writer) {
    return writer->edition;
}

/* Whether the code is in the present dump. */
static inline bool code_writer_has(const struct code_writer *writer, const struct code *code) {
    return code->index && code->edition == writer->edition;
}

/* Notes that code has gone unwritten for lack of memory. */
void code_writer_note_no_memory(struct code_writer *writer);

/* If all live code is offered between these two and no write fails, the files are marked as complete again. The second
 * takes what the first returned, as replays may overlap. */
uint64_t code_writer_begin_replay(struct code_writer *writer);
void code_writer_end_replay(struct code_writer *writer, uint64_t beginning);

/* Warns that the files are at fault, unless that has been done before. */
void code_writer_warn(struct code_writer *writer, const struct error *error, const char *consequence);

/* Whether a write has failed since the last replay began. */
static inline bool code_writer_has_missed_code(const struct code_writer *writer) {
    return writer->has_missed_code;
}

/* Whether the files are full or closed, for good. */
static inline bool code_writer_is_stopped(const struct code_writer *writer) {
    return writer->is_stopped;
}
