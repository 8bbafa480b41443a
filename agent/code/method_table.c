/* Decides which classes go into the method table, and when.
 *
 * An event comes before a redefinition, but none after it. So an announced class is looked at when code is compiled, as
 * it soon is after a redefinition, and its new methods are dated back to when it was last seen unchanged. */
#include "agent/code/method_table.h"

#include "agent/classes.h"
#include "agent/code/class_records.h"
#include "base/cleanup.h"

/* A class is read again if it, or a superclass, is redefined meanwhile. */
enum { MOST_READINGS = 16 };

struct class_scan {
    struct method_table *table;
    uint64_t date;
};

void method_table_init(struct method_table *table, jvmtiEnv *jvmti, const struct vm *vm,
                       const struct agent_files *files, struct code_log *code) {
    *table = (struct method_table){.jvmti = jvmti, .vm = vm, .files = files, .code = code};
    redefinitions_init(&table->pending);
}

static void forget(JNIEnv *jni, struct redefinition *redefinition) {
    if (jni)
        (*jni)->DeleteWeakGlobalRef(jni, redefinition->class);
    free(redefinition);
}

void method_table_deinit(struct method_table *table, JNIEnv *jni) {
    struct redefinition *list = redefinitions_take_all(&table->pending);
    while (list) {
        struct redefinition *next = list->next;
        forget(jni, list);
        list = next;
    }
    redefinitions_deinit(&table->pending);
    mirrors_deinit(&table->mirrors, jni);
}

void method_table_switch_on(struct method_table *table) {
    if (method_table_is_on(table))
        return;
    table->reads_smap = method_class_can_read_smap(table->jvmti);
    if (class_layout_init(&table->layout, table->vm))
        table->state = METHOD_TABLE_WANTED;
}

static bool prepare_to_read(struct method_table *table, JNIEnv *jni) {
    /* The hook tells of a retransformation only if this is held before the hook is first switched on. */
    if ((*table->jvmti)->AddCapabilities(table->jvmti, &(jvmtiCapabilities){.can_retransform_classes = 1}))
        return false;
    if (!class_layout_start(&table->layout, jni))
        return false;
    return mirrors_init(&table->mirrors, table->vm, &table->layout, table->jvmti, jni);
}

bool method_table_start(struct method_table *table, JNIEnv *jni, uint64_t date) {
    enum method_table_state expected = METHOD_TABLE_WANTED;
    if (!atomic_compare_exchange_strong(&table->state, &expected, METHOD_TABLE_STARTING))
        return true;
    if (!prepare_to_read(table, jni)) {
        table->state = METHOD_TABLE_OFF;
        return false;
    }
    table->state = METHOD_TABLE_LIVE;
    jvmtiEnv *jvmti = table->jvmti;
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, NULL);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE, NULL);
    method_table_add_loaded_classes(table, jni, date);
    return true;
}

static bool is_writing(const struct method_table *table) {
    return table->state == METHOD_TABLE_LIVE && !code_log_is_stopped(table->code);
}

static void add_class(struct method_table *table, JNIEnv *jni, jclass class, uint64_t date) {
    if (!is_writing(table))
        return;
    uintptr_t klass = mirrors_klass(&table->mirrors, jni, class);
    if (!klass)
        return;
    AUTO(class_records) struct class_records records = {.definitions.last_number = code_log_numbers(table->code)};
    for (int i = 0; i < MOST_READINGS; i++) {
        struct class_walk walk = class_walk_begin(&table->layout, jni, class, klass);
        if (!class_records_build(&records, &walk, table->jvmti, table->reads_smap, date))
            return;
        if (class_walk_is_current(&walk)) {
            code_log_write_methods(table->code, &records.definitions, &records.entries);
            return;
        }
    }
}

void method_table_add_class(struct method_table *table, JNIEnv *jni, jclass class) {
    add_class(table, jni, class, agent_files_now(table->files));
}

static void add_earlier_class(void *argument, JNIEnv *jni, jclass class) {
    struct class_scan *scan = argument;
    add_class(scan->table, jni, class, scan->date);
}

void method_table_add_loaded_classes(struct method_table *table, JNIEnv *jni, uint64_t date) {
    if (!is_writing(table))
        return;
    struct class_scan scan = {table, date};
    classes_for_each(table->jvmti, jni, add_earlier_class, &scan);
}

/* Writes the class if its redefinition has happened, and tells whether it has. */
static bool add_if_changed(struct method_table *table, JNIEnv *jni, jclass class, struct redefinition *redefinition) {
    uint64_t now = agent_files_now(table->files);
    struct class_walk walk = class_walk_begin(&table->layout, jni, class, redefinition->klass);
    /* The count would also rise with a superclass's redefinition. The array is new, as the old one was still in use. */
    if (walk.methods == redefinition->old_methods) {
        redefinition->last_unchanged = now;
        return false;
    }
    if (classes_is_prepared(table->jvmti, class))
        add_class(table, jni, class, redefinition->last_unchanged);
    return true;
}

/* False while the class is loaded and unchanged. */
static bool settle(struct method_table *table, JNIEnv *jni, struct redefinition *redefinition) {
    jclass class = (*jni)->NewLocalRef(jni, redefinition->class);
    if (!class)
        return true;
    bool has_changed = add_if_changed(table, jni, class, redefinition);
    (*jni)->DeleteLocalRef(jni, class);
    return has_changed;
}

static void keep(struct method_table *table, JNIEnv *jni, struct redefinition *redefinition) {
    if (!redefinitions_put(&table->pending, redefinition))
        forget(jni, redefinition);
}

void method_table_check(struct method_table *table, JNIEnv *jni, bool is_forced) {
    struct redefinition *list;
    if (is_forced)
        list = redefinitions_take_all(&table->pending);
    else
        list = redefinitions_take_due(&table->pending, agent_files_now(table->files));
    while (list) {
        struct redefinition *next = list->next;
        if (settle(table, jni, list))
            forget(jni, list);
        else
            keep(table, jni, list);
        list = next;
    }
}

/* Takes the place of any other for its class. Another thread may put one back at any moment, and that one's array could
 * be the very one that this redefinition will use. */
static void replace(struct method_table *table, JNIEnv *jni, struct redefinition *redefinition) {
    while (!redefinitions_put(&table->pending, redefinition)) {
        struct redefinition *earlier = redefinitions_take(&table->pending, redefinition->klass);
        if (!earlier) {
            keep(table, jni, redefinition);
            return;
        }
        settle(table, jni, earlier);
        forget(jni, earlier);
    }
}

void method_table_expect_change(struct method_table *table, JNIEnv *jni, jclass class) {
    if (!is_writing(table))
        return;
    uintptr_t klass = mirrors_klass(&table->mirrors, jni, class);
    if (!klass)
        return;
    struct redefinition *redefinition = malloc(sizeof *redefinition);
    if (!redefinition)
        return;
    uint64_t now = agent_files_now(table->files);
    *redefinition = (struct redefinition){.klass = klass, .announced = now, .last_unchanged = now};
    redefinition->old_methods = class_walk_begin(&table->layout, jni, class, klass).methods;
    redefinition->class = (*jni)->NewWeakGlobalRef(jni, class);
    replace(table, jni, redefinition);
}
