/* No event follows a redefinition, so one method of each class is watched for a change of its address. That is checked
 * when code is compiled, as it soon is after a redefinition, and the new methods are dated back to the check before. */
#include "agent/code/method_table.h"

#include "agent/classes.h"
#include "agent/jvmti_text.h"
#include "base/cleanup.h"
#include "format/records.h"

enum { CHECK_INTERVAL = 100 * 1000 * 1000 }; /* in the dump's clock: nanoseconds, or cycles */

struct known_class {
    jmethodID id;
    uintptr_t version;
    jweak class;
};

bool method_table_init(struct method_table *table, struct code_log *code, const struct vm *vm) {
    table->code = code;
    table->vm = vm;
    table->const_method = vm_find_field(vm, "Method", "_constMethod");
    table->code_size = vm_find_field(vm, "ConstMethod", "_code_size");
    table->const_method_size = vm_type_size(vm, "ConstMethod");
    table->last_check = code->files->start_time;
    pthread_mutex_init(&table->lock, NULL);
    table->is_on =
        vm->ids_are_pointers && table->const_method.size && table->code_size.size == 2 && table->const_method_size;
    return table->is_on;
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

/* The class is pinned by a reference, and the caller is in native code: a Method that a redefinition has just replaced
 * is freed only by a later collection, and even then its memory stays mapped while its class loader lives. */
static void append_method(const struct method_table *table, struct code_log *log, struct method *method) {
    struct buffer *out = &log->notes;
    uintptr_t const_method = (uintptr_t)vm_read(method->version, table->const_method);
    buffer_append_varint(out, definitions_number(&log->definitions, method));
    buffer_append_varint(out, method->version);
    buffer_append_varint(out, const_method + table->const_method_size); /* the bytecodes follow it */
    buffer_append_varint(out, (uint16_t)vm_read(const_method, table->code_size));
    buffer_append_varint(out, method->line_count);
    for (uint32_t i = 0; i < method->line_count; i++) {
        buffer_append_varint(out, method->lines[i].start);
        lines_append_position(out, method, method_position(method, method->lines[i].start));
    }
}

static void write_methods(const struct method_table *table, const jmethodID *ids, size_t count, uint64_t date) {
    struct code_log *log = table->code;
    SCOPE_LOCK(&log->lock);
    size_t offset = record_begin(&log->notes, SIDECAR_METHODS, date);
    for (size_t i = 0; i < count; i++) {
        struct method *method = method_cache_get(&log->methods, ids[i]);
        if (method && method->version)
            append_method(table, log, method);
    }
    record_end(&log->notes, offset, 0);
    method_cache_release(&log->methods, method_cache_end_batch(&log->methods));
    code_log_write_notes(log);
}

static void remember(struct method_table *table, JNIEnv *jni, jclass class, jmethodID id, uintptr_t version) {
    struct known_class *entry = malloc(sizeof *entry), *replaced = entry;
    if (!entry)
        return;
    *entry = (struct known_class){id, version, (*jni)->NewWeakGlobalRef(jni, class)};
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
    jvmtiEnv *jvmti = table->code->jvmti;
    jint count = 0;
    jmethodID *ids = NULL;
    if (table->code->is_stopped || (*jvmti)->GetClassMethods(jvmti, class, &count, &ids))
        return;
    if (count > 0) {
        remember(table, jni, class, ids[0], vm_method(table->vm, ids[0]));
        /* Each look-up leaves a local reference behind. */
        bool has_frame = !(*jni)->PushLocalFrame(jni, count + 16);
        (*jni)->ExceptionClear(jni);
        write_methods(table, ids, (size_t)count, date);
        if (has_frame)
            (*jni)->PopLocalFrame(jni, NULL);
    }
    jvmti_free(jvmti, ids);
}

void method_table_add_class(struct method_table *table, JNIEnv *jni, jclass class) {
    if (table->is_on)
        add_class(table, jni, class, agent_files_now(table->code->files));
}

static void add_earlier_class(void *argument, JNIEnv *jni, jclass class) {
    struct method_table *table = argument;
    add_class(table, jni, class, table->scan_date);
}

void method_table_add_loaded_classes(struct method_table *table, JNIEnv *jni, uint64_t date) {
    if (!table->is_on)
        return;
    table->scan_date = date;
    classes_for_each(table->code->jvmti, jni, add_earlier_class, table);
}

/* Moves the entries whose method has changed into `changed`, and returns the time of the check before. */
static uint64_t take_changed(struct method_table *table, struct buffer *changed, bool is_forced) {
    SCOPE_LOCK(&table->lock);
    uint64_t now = agent_files_now(table->code->files), before = table->last_check;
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
    AUTO(buffer) struct buffer changed = {0};
    uint64_t date = table->is_on ? take_changed(table, &changed, is_forced) : 0;
    for (size_t i = 0; i < changed.size / sizeof(void *); i++) {
        struct known_class *entry = ((struct known_class **)changed.data)[i];
        jclass class = (*jni)->NewLocalRef(jni, entry->class);
        if (class)
            add_class(table, jni, class, date);
        (*jni)->DeleteLocalRef(jni, class);
        forget(jni, entry);
    }
}
