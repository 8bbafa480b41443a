/* Writes the JVM's generated code to the output files, each piece once. Any thread may call these. */
#pragma once

#include <stdatomic.h>

#include "agent/code/writer.h"

/* The members are private. */
struct code_log {
    jvmtiEnv *jvmti;
    const struct vm *vm;
    struct agent_files *files;
    struct method_source source;
    struct occupant_layout occupants;
    bool jvm_names;
    atomic_uint last_number;    /* of the sidecar's classes and methods */
    struct describer describer; /* for the one thread that has borrowed it */

    pthread_mutex_t lock; /* guards the rest; never held across a call into the JVM */
    bool is_describer_lent;
    uint32_t describer_edition; /* of the files that hold its definitions */
    struct replay *replays;     /* those under way */
    struct code_table table;
    struct code_writer writer;
    uint64_t last_recovery; /* the second in which it began */
};

void code_log_init(struct code_log *log, JavaVM *java_vm, jvmtiEnv *jvmti, const struct vm *vm,
                   struct agent_files *files, bool jvm_names);
void code_log_deinit(struct code_log *log);

/* Switches the three events below on or off. */
jvmtiError code_log_listen(struct code_log *log, jvmtiEventMode mode);

/* True if the method table must be written again, after a time in which writing failed. */
bool code_log_method_loaded(struct code_log *log, jmethodID id, const void *address, jint size, const void *info);
void code_log_method_unloaded(struct code_log *log, jmethodID id, const void *address);
void code_log_stub_generated(struct code_log *log, const char *name, const void *address, jint size);

/* Has the JVM report all its code again, and writes what is not yet written. Some stubs are reported in no other way,
 * and the JVM does not empty its queue of events at exit. Does nothing before the JVM is up. */
void code_log_replay(struct code_log *log);

/* If a write has failed and there is space again, replays without waiting for the next compilation. True if the method
 * table must be written again too. */
bool code_log_recover(struct code_log *log);

/* Writes the records that wait for others. */
void code_log_flush(struct code_log *log);

/* Replaces the dump and the sidecar with empty ones, which the next replay fills. False if it could not. */
bool code_log_renew_files(struct code_log *log);

/* Whether the calling thread is inside a replay. */
bool code_log_is_replaying(struct code_log *log);

/* Notes that the code written so far was compiled with debug information at safepoints only. */
void code_log_note_coarse_code(struct code_log *log);

/* From now on, also keeps the perf map. Code from before is added by the next replay. */
void code_log_keep_perfmap(struct code_log *log);

/* The same for the rules by which stacks are unwound. False if this JVM does not tell its frame sizes. */
bool code_log_keep_rules(struct code_log *log);

/* The series from which definitions take their numbers. */
static inline atomic_uint *code_log_numbers(struct code_log *log) {
    return &log->last_number;
}

/* For a loop over all loaded classes; see agent_files_await_readers. */
static inline void code_log_await_readers(struct code_log *log) {
    agent_files_await_readers(log->files);
}

/* Writes a class of the method table. */
void code_log_write_class(struct code_log *log, struct class_records *records);

/* Whether the files are full or closed, for good. */
bool code_log_is_stopped(const struct code_log *log);

/* Warns that the files are at fault, unless that has been done before. */
void code_log_warn(struct code_log *log, const struct error *error, const char *consequence);
