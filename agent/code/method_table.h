/* Writes the table from which a reader names interpreted frames: for each method, where HotSpot keeps it and its
 * bytecodes, and their lines. Any thread may call these. */
#pragma once

#include "agent/code/code_log.h"

struct method_table {
    struct code_log *code;
    const struct vm *vm;
    struct vm_field const_method, code_size;
    size_t const_method_size;
    atomic_bool is_on;
    atomic_uint_least64_t scan_date;
    pthread_mutex_t lock; /* guards the rest */
    struct map classes;   /* to struct known_class, by the id of one of its methods */
    uint64_t last_check;
};

/* False if this JVM does not describe its methods as expected. Deinit is safe either way, and on a zeroed struct. */
bool method_table_init(struct method_table *table, struct code_log *code, const struct vm *vm);
void method_table_deinit(struct method_table *table, JNIEnv *jni);

void method_table_add_class(struct method_table *table, JNIEnv *jni, jclass class);
void method_table_add_loaded_classes(struct method_table *table, JNIEnv *jni, uint64_t date);

/* Writes redefined classes again, and forgets unloaded ones. Unless forced, it does so only now and then. */
void method_table_check(struct method_table *table, JNIEnv *jni, bool is_forced);
