/* Writes the table from which a reader names interpreted frames: for each method, where HotSpot keeps it and its
 * bytecodes, and their lines. Any thread may call these. */
#pragma once

#include "agent/code/code_log.h"

/* The members are private. */
struct method_table {
    jvmtiEnv *jvmti;
    const struct vm *vm;
    const struct agent_files *files;
    struct code_log *code;
    atomic_bool is_on;
    pthread_mutex_t lock; /* guards the rest */
    struct map classes;   /* to struct known_class, by the id of one of its methods */
    uint64_t last_check;
};

/* It starts switched off, and then the functions that add and check do nothing. */
void method_table_init(struct method_table *table, jvmtiEnv *jvmti, const struct vm *vm,
                       const struct agent_files *files, struct code_log *code);
void method_table_deinit(struct method_table *table, JNIEnv *jni);

/* It stays off if this JVM does not describe its methods as expected. */
void method_table_switch_on(struct method_table *table);

static inline bool method_table_is_on(const struct method_table *table) {
    return table->is_on;
}

void method_table_add_class(struct method_table *table, JNIEnv *jni, jclass class);
void method_table_add_loaded_classes(struct method_table *table, JNIEnv *jni, uint64_t date);

/* Writes redefined classes again, and forgets unloaded ones. Unless forced, it does so only now and then. */
void method_table_check(struct method_table *table, JNIEnv *jni, bool is_forced);
