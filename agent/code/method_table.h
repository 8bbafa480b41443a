/* Writes the table from which a reader names interpreted frames: for each method, where HotSpot keeps it and its
 * bytecodes, and their lines. Any thread may call these. */
#pragma once

#include "agent/code/code_log.h"

struct interpreter {
    struct code_log *code;
    const struct vm *vm;
    struct vm_field const_method, code_size;
    size_t const_method_size;
    atomic_bool is_on;
    atomic_uint_least64_t scan_date;
    pthread_mutex_t lock; /* guards the rest */
    struct map classes;   /* to struct interpreter_class, by the id of one of its methods */
    uint64_t last_check;
};

/* False if this JVM does not describe its methods as expected. Deinit is safe either way, and on a zeroed struct. */
bool interpreter_init(struct interpreter *table, struct code_log *code, const struct vm *vm);
void interpreter_deinit(struct interpreter *table, JNIEnv *jni);

void interpreter_add_class(struct interpreter *table, JNIEnv *jni, jclass class);
void interpreter_add_loaded_classes(struct interpreter *table, JNIEnv *jni, uint64_t date);

/* Writes redefined classes again, and forgets unloaded ones. Unless forced, it does so only now and then. */
void interpreter_check(struct interpreter *table, JNIEnv *jni, bool is_forced);
