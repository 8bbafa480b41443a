/* Decides which classes go into the method table, and when.
 *
 * No event follows a redefinition, so one method of each class is watched for a change of its address. That is checked
 * when code is compiled, as it soon is after a redefinition, and the new methods are dated back to the check before. */
#include "agent/code/method_table.h"

#include "agent/classes.h"
#include "agent/jvmti_text.h"
#include "agent/local_refs.h"
#include "base/cleanup.h"

enum { CHECK_INTERVAL = 100 * 1000 * 1000 }; /* in the dump's clock: nanoseconds, or cycles */

struct known_class {
    jmethodID id;
    uintptr_t version;
    jweak class;
};

struct class_scan {
    struct method_table *table;
    uint64_t date;
};

void method_table_init(struct method_table *table, jvmtiEnv *jvmti, const struct vm *vm,
                       const struct agent_files *files, struct code_log *code) {
    *table = (struct method_table){
        .jvmti = jvmti,
        .vm = vm,
        .files = files,
        .code = code,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .last_check = agent_files_start_time(files),
    };
}

void method_table_switch_on(struct method_table *table) {
    table->is_on = code_log_can_locate_methods(table->code);
}

static void forget(JNIEnv *jni, struct known_class *entry) {
    if (entry)
        (*jni)->DeleteWeakGlobalRef(jni, entry->class);
    free(entry);
}

void method_table_deinit(struct method_table *table, JNIEnv *jni) {
    map_for_each (slot, &table->classes) {
        forget(jni, slot->value.pointer);
    }
    map_deinit(&table->classes);
}

static void remember(struct method_table *table, JNIEnv *jni, jclass class, jmethodID id, uintptr_t version) {
    struct known_class *entry = malloc(sizeof *entry);
    if (!entry)
        return;
    *entry = (struct known_class){.id = id, .version = version};
    entry->class = (*jni)->NewWeakGlobalRef(jni, class);
    struct known_class *replaced = entry;
    pthread_mutex_lock(&table->lock);
    union map_value *slot = map_insert(&table->classes, (uintptr_t)id);
    if (slot) {
        replaced = slot->pointer;
        slot->pointer = entry;
    }
    pthread_mutex_unlock(&table->lock);
    forget(jni, replaced);
}

static void add_class(struct method_table *table, JNIEnv *jni, jclass class, uint64_t date) {
    if (code_log_is_stopped(table->code))
        return;
    jvmtiEnv *jvmti = table->jvmti;
    jint count = 0;
    jmethodID *ids = NULL;
    if ((*jvmti)->GetClassMethods(jvmti, class, &count, &ids))
        return;
    if (count > 0) {
        remember(table, jni, class, ids[0], vm_method(table->vm, ids[0]));
        /* Each look-up leaves a local reference behind. Without a scope they last until the event ends. */
        AUTO(local_refs) struct local_refs refs;
        local_refs_init(&refs, jni, count);
        code_log_write_methods(table->code, ids, (size_t)count, date);
    }
    jvmti_free(jvmti, ids);
}

void method_table_add_class(struct method_table *table, JNIEnv *jni, jclass class) {
    if (table->is_on)
        add_class(table, jni, class, agent_files_now(table->files));
}

static void add_earlier_class(void *argument, JNIEnv *jni, jclass class) {
    struct class_scan *scan = argument;
    add_class(scan->table, jni, class, scan->date);
}

void method_table_add_loaded_classes(struct method_table *table, JNIEnv *jni, uint64_t date) {
    if (!table->is_on)
        return;
    struct class_scan scan = {table, date};
    classes_for_each(table->jvmti, jni, add_earlier_class, &scan);
}

/* Moves the entries whose method has changed into `changed`, and returns the time of the check before. */
static uint64_t take_changed(struct method_table *table, struct buffer *changed, bool is_forced) {
    SCOPE_LOCK(&table->lock);
    uint64_t now = agent_files_now(table->files);
    uint64_t before = table->last_check;
    if (!is_forced && now - before < CHECK_INTERVAL)
        return before;
    table->last_check = now;
    map_for_each (slot, &table->classes) {
        const struct known_class *entry = slot->value.pointer;
        if (vm_method(table->vm, entry->id) != entry->version)
            buffer_append(changed, &slot->value.pointer, sizeof(void *));
    }
    for (size_t i = 0; i < changed->size / sizeof(void *); i++)
        map_remove(&table->classes, (uintptr_t)((struct known_class **)changed->data)[i]->id);
    return before;
}

void method_table_check(struct method_table *table, JNIEnv *jni, bool is_forced) {
    if (!table->is_on)
        return;
    AUTO(buffer) struct buffer changed = {0};
    uint64_t date = take_changed(table, &changed, is_forced);
    for (size_t i = 0; i < changed.size / sizeof(void *); i++) {
        struct known_class *entry = ((struct known_class **)changed.data)[i];
        jclass class = (*jni)->NewLocalRef(jni, entry->class);
        if (class)
            add_class(table, jni, class, date);
        (*jni)->DeleteLocalRef(jni, class);
        forget(jni, entry);
    }
}
