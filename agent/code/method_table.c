/* Decides which classes go into the method table, and when.
 *
 * Memory for methods comes from unloaded classes and from replaced versions, and nothing tells when either is freed. So
 * an entry lasts until its addresses are taken, and whatever takes them must be written with the time from which it
 * may have run. For a new class that is its ClassPrepare event.
 *
 * A redefinition takes effect at some moment between ClassFileLoadHook and the return of its call. The new methods are
 * written at the return, and their addresses are marked as vacated for the time in between. Should the return not be
 * heard, or be late, the class is looked at when code is next compiled, and before it is next redefined. */
#include "agent/code/method_table.h"

#include "agent/classes.h"
#include "agent/code/class_records.h"
#include "base/cleanup.h"

/* A class is read again if it, or a superclass, is redefined meanwhile. */
enum { MOST_READINGS = 16 };

/* Stands for the time at which a class is read. */
#define WHEN_READ UINT64_MAX

struct first_scan {
    struct method_table *table;
    bool has_begun;
    bool is_pristine; /* no method's memory can have been freed before the classes were listed */
};

void method_table_init(struct method_table *table, jvmtiEnv *jvmti, const struct vm *vm,
                       const struct agent_files *files, struct code_log *code) {
    *table = (struct method_table){.jvmti = jvmti, .vm = vm, .files = files, .code = code};
    redefinitions_init(&table->pending);
}

static void forget(JNIEnv *jni, struct redefinition *list) {
    while (list) {
        struct redefinition *next = list->next;
        if (jni)
            (*jni)->DeleteWeakGlobalRef(jni, list->class);
        free(list);
        list = next;
    }
}

void method_table_deinit(struct method_table *table, JNIEnv *jni) {
    forget(jni, redefinitions_deinit(&table->pending));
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

static bool is_writing(const struct method_table *table) {
    return table->state == METHOD_TABLE_LIVE && !code_log_is_stopped(table->code);
}

/* The methods may have had their addresses from `since`. If `is_certain`, they did, unless the class is redefined. */
static void add_class(struct method_table *table, JNIEnv *jni, jclass class, uint64_t since, bool is_certain) {
    if (!is_writing(table))
        return;
    uintptr_t klass = mirrors_klass(&table->mirrors, jni, class);
    if (!klass)
        return;
    AUTO(class_records) struct class_records records = {.definitions.last_number = code_log_numbers(table->code)};
    for (int i = 0; i < MOST_READINGS; i++) {
        struct class_walk walk = class_walk_begin(&table->layout, jni, class, klass);
        uint64_t now = agent_files_now(table->files);
        struct period doubt = {since < now ? since : now, now};
        if (is_certain && !walk.redefinitions)
            doubt.until = doubt.from;
        if (!class_records_build(&records, &walk, table->jvmti, table->reads_smap, doubt))
            return;
        if (class_walk_is_current(&walk)) {
            code_log_write_class(table->code, &records);
            return;
        }
    }
}

void method_table_add_class(struct method_table *table, JNIEnv *jni, jclass class) {
    add_class(table, jni, class, WHEN_READ, false);
}

static void add_loaded_class(void *argument, JNIEnv *jni, jclass class) {
    struct method_table *table = argument;
    code_log_await_readers(table->code);
    method_table_add_class(table, jni, class);
}

void method_table_add_loaded_classes(struct method_table *table, JNIEnv *jni) {
    if (is_writing(table))
        classes_for_each(table->jvmti, jni, add_loaded_class, table);
}

static void look_for_redefinition(void *argument, JNIEnv *jni, jclass class) {
    struct first_scan *scan = argument;
    if ((*jni)->GetIntField(jni, class, scan->table->layout.redefinitions))
        scan->is_pristine = false;
}

/* The JVM runs Java code as it starts, before any class can be read. Those frames are named if it is safe. */
static void add_first_class(void *argument, JNIEnv *jni, jclass class) {
    struct first_scan *scan = argument;
    struct method_table *table = scan->table;
    if (!scan->has_begun) {
        scan->has_begun = true;
        if (vm_may_have_collected(table->vm))
            scan->is_pristine = false;
    }
    code_log_await_readers(table->code);
    if (scan->is_pristine)
        add_class(table, jni, class, agent_files_start_time(table->files), true);
    else
        method_table_add_class(table, jni, class);
}

bool method_table_start(struct method_table *table, JNIEnv *jni) {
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
    struct first_scan scan = {.table = table, .is_pristine = true};
    classes_for_each(jvmti, jni, look_for_redefinition, &scan);
    classes_for_each(jvmti, jni, add_first_class, &scan);
    return true;
}

void method_table_add_redefined(struct method_table *table, JNIEnv *jni, jclass class, uint64_t since) {
    if (is_writing(table) && classes_is_prepared(table->jvmti, class))
        add_class(table, jni, class, since, false);
}

void method_table_end_changes(struct method_table *table, JNIEnv *jni, uint64_t since) {
    forget(jni, redefinitions_remove_own(&table->pending, since));
}

/* Writes the class if its redefinition has happened, and tells whether it has. */
static bool add_if_changed(struct method_table *table, JNIEnv *jni, jclass class,
                           const struct redefinition *redefinition) {
    struct class_walk walk = class_walk_begin(&table->layout, jni, class, redefinition->klass);
    /* The count would also rise with a superclass's redefinition. The array is new, as the old one was still in use. */
    if (walk.methods == redefinition->old_methods)
        return false;
    method_table_add_redefined(table, jni, class, redefinition->last_unchanged);
    return true;
}

/* False while the class is loaded and unchanged. */
static bool settle(struct method_table *table, JNIEnv *jni, const struct redefinition *redefinition) {
    jclass class = (*jni)->NewLocalRef(jni, redefinition->class);
    if (!class)
        return true;
    bool has_changed = add_if_changed(table, jni, class, redefinition);
    (*jni)->DeleteLocalRef(jni, class);
    return has_changed;
}

void method_table_check(struct method_table *table, JNIEnv *jni, bool is_forced) {
    struct redefinitions *pending = &table->pending;
    struct redefinition *list;
    if (is_forced)
        list = redefinitions_lend_all(pending);
    else
        list = redefinitions_lend_due(pending, agent_files_now(table->files));
    while (list) {
        struct redefinition *next = list->next;
        uint64_t now = agent_files_now(table->files);
        if (settle(table, jni, list))
            forget(jni, redefinitions_return_settled(pending, list));
        else
            forget(jni, redefinitions_return_unchanged(pending, list, now));
        list = next;
    }
}

/* HotSpot redefines a class on one thread at a time, so no version of it gets past here unwritten. */
void method_table_expect_change(struct method_table *table, JNIEnv *jni, jclass class) {
    if (!is_writing(table))
        return;
    uintptr_t klass = mirrors_klass(&table->mirrors, jni, class);
    if (!klass)
        return;
    struct redefinition earlier;
    if (redefinitions_find(&table->pending, klass, &earlier))
        add_if_changed(table, jni, class, &earlier);
    struct redefinition *redefinition = malloc(sizeof *redefinition);
    if (!redefinition)
        return;
    uint64_t now = agent_files_now(table->files);
    *redefinition =
        (struct redefinition){.klass = klass, .thread = pthread_self(), .announced = now, .last_unchanged = now};
    redefinition->old_methods = class_walk_begin(&table->layout, jni, class, klass).methods;
    redefinition->class = (*jni)->NewWeakGlobalRef(jni, class);
    forget(jni, redefinitions_put(&table->pending, redefinition));
}
