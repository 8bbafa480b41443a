/* Writes the table from which a reader names interpreted frames: for each method, where HotSpot keeps it and its
 * bytecodes, and their lines. It keeps nothing of a class that it has written. Any thread may call these. */
#pragma once

#include "agent/code/code_log.h"
#include "agent/code/redefinitions.h"
#include "agent/hotspot/mirrors.h"

enum method_table_state { METHOD_TABLE_OFF, METHOD_TABLE_WANTED, METHOD_TABLE_STARTING, METHOD_TABLE_LIVE };

/* The members are private. */
struct method_table {
    jvmtiEnv *jvmti;
    const struct vm *vm;
    const struct agent_files *files;
    struct code_log *code;
    _Atomic enum method_table_state state;
    struct class_layout layout;
    struct mirrors mirrors;
    bool reads_smap;
    struct redefinitions pending;
};

/* Until it is switched on and started, the functions that add and check do nothing. */
void method_table_init(struct method_table *table, jvmtiEnv *jvmti, const struct vm *vm,
                       const struct agent_files *files, struct code_log *code);

/* With a NULL `jni`, its references stay in the JVM. */
void method_table_deinit(struct method_table *table, JNIEnv *jni);

/* It stays off if this JVM does not describe its methods as expected. */
void method_table_switch_on(struct method_table *table);

static inline bool method_table_is_on(const struct method_table *table) {
    return table->state != METHOD_TABLE_OFF;
}

/* Once the JVM is up: switches on the two events below, and adds the loaded classes. It does nothing
 * unless the table is on and not yet started. False if this JVM turns out not to be as expected. */
bool method_table_start(struct method_table *table, JNIEnv *jni);

/* For ClassPrepare. */
void method_table_add_class(struct method_table *table, JNIEnv *jni, jclass class);

/* For the ClassFileLoadHook that comes before a redefinition. */
void method_table_expect_change(struct method_table *table, JNIEnv *jni, jclass class);

/* For the listener of redefine_hook.h, after a call that began at the time `since`. */
void method_table_add_redefined(struct method_table *table, JNIEnv *jni, jclass class, uint64_t since);
void method_table_end_changes(struct method_table *table, JNIEnv *jni, uint64_t since);

void method_table_add_loaded_classes(struct method_table *table, JNIEnv *jni);

static inline bool method_table_expects_changes(const struct method_table *table) {
    return redefinitions_has_any(&table->pending);
}

/* Writes the classes again that have been redefined. Unless forced, it looks only now and then. */
void method_table_check(struct method_table *table, JNIEnv *jni, bool is_forced);
