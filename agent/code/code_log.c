/* Decides which of the code that the JVM reports is new, and when it must all be reported again. */
#include "agent/code/code_log.h"

#include "base/cleanup.h"
#include "base/clock.h"

void code_log_init(struct code_log *log, jvmtiEnv *jvmti, const struct vm *vm, struct agent_files *files,
                   bool jvm_names) {
    *log = (struct code_log){
        .jvmti = jvmti,
        .vm = vm,
        .files = files,
        .replay_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    method_cache_init(&log->methods, jvmti, vm);
    code_table_init(&log->table, &log->methods, agent_files_start_time(files));
    code_writer_init(&log->writer, files, &log->methods, jvm_names);
}

void code_log_deinit(struct code_log *log) {
    code_writer_deinit(&log->writer);
    code_table_deinit(&log->table);
    method_cache_deinit(&log->methods);
}

jvmtiError code_log_listen(struct code_log *log, jvmtiEventMode mode) {
    static const jvmtiEvent events[] = {JVMTI_EVENT_COMPILED_METHOD_UNLOAD, JVMTI_EVENT_COMPILED_METHOD_LOAD,
                                        JVMTI_EVENT_DYNAMIC_CODE_GENERATED};
    jvmtiError result = JVMTI_ERROR_NONE;
    for (size_t i = 0; i < ARRAY_LENGTH(events) && !result; i++)
        result = (*log->jvmti)->SetEventNotificationMode(log->jvmti, mode, events[i], NULL);
    return result;
}

void code_log_warn(struct code_log *log, const struct error *error, const char *consequence) {
    SCOPE_LOCK(&log->lock);
    code_writer_warn(&log->writer, error, consequence);
}

void code_log_keep_perfmap(struct code_log *log) {
    SCOPE_LOCK(&log->lock);
    code_writer_keep_perfmap(&log->writer);
}

bool code_log_keep_rules(struct code_log *log) {
    SCOPE_LOCK(&log->lock);
    return code_writer_keep_rules(&log->writer, log->vm);
}

void code_log_note_coarse_code(struct code_log *log) {
    SCOPE_LOCK(&log->lock);
    code_writer_note_coarse_code(&log->writer);
}

bool code_log_can_locate_methods(const struct code_log *log) {
    return method_cache_has_bytecodes(&log->methods);
}

void code_log_write_methods(struct code_log *log, const jmethodID *ids, size_t count, uint64_t date) {
    SCOPE_LOCK(&log->lock);
    code_writer_add_table(&log->writer, ids, count, date);
    struct method_set *used = method_cache_end_batch(&log->methods);
    method_cache_release(&log->methods, used);
}

bool code_log_is_stopped(const struct code_log *log) {
    return code_writer_is_stopped(&log->writer);
}

bool code_log_is_replaying(const struct code_log *log) {
    return pthread_equal(log->replaying_thread, pthread_self());
}

static void unload(struct code_log *log, struct code *code, uint64_t now) {
    code_writer_add_unload(&log->writer, code, now);
    code_table_remove(&log->table, code, now);
}

/* The table's entry for reported code, or NULL if nothing of it remains to be written. */
static struct code *admit(struct code_log *log, const struct code *reported) {
    struct code *known = code_table_overlap(&log->table, reported->start, reported->size);
    bool is_same = known && known->start == reported->start && known->size == reported->size &&
                   known->is_stub == reported->is_stub;
    /* A replay names some stubs more briefly than their own events do, and also reports the blobs around stubs. */
    bool is_replayed_stub = reported->is_stub && code_log_is_replaying(log);
    if (is_same && (known->identity == reported->identity || !known->identity || is_replayed_stub))
        return code_writer_lacks(&log->writer, known) ? known : NULL;
    if (known && is_replayed_stub)
        return NULL;
    /* A stub is freed with no event, and a replay overtakes the unloads in the queue. */
    uint64_t now = agent_files_now(log->files);
    for (; known; known = code_table_overlap(&log->table, reported->start, reported->size))
        unload(log, known, now);
    struct code *code = code_table_add(&log->table, reported, now);
    if (!code)
        code_writer_note_no_memory(&log->writer);
    else if (is_replayed_stub)
        code->identity = 0;
    return code;
}

/* The caller holds replay_lock. */
static void replay(struct code_log *log) {
    pthread_mutex_lock(&log->lock);
    code_writer_begin_replay(&log->writer);
    pthread_mutex_unlock(&log->lock);
    log->replaying_thread = pthread_self();
    (*log->jvmti)->GenerateEvents(log->jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    (*log->jvmti)->GenerateEvents(log->jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
    log->replaying_thread = (pthread_t)0;
    SCOPE_LOCK(&log->lock);
    code_writer_end_replay(&log->writer);
}

void code_log_replay(struct code_log *log) {
    SCOPE_LOCK(&log->replay_lock);
    if (!code_log_is_stopped(log))
        replay(log);
}

/* After a write that worked: true if an earlier one failed, and the caller is to replay. On a disk that stays nearly
 * full that happens often, so the replays, which cost as much as an attach, are kept a second apart. */
static bool claim_recovery(struct code_log *log) {
    if (!code_writer_has_missed_code(&log->writer) || code_log_is_replaying(log))
        return false;
    uint64_t second = clock_now() / SECOND;
    if (second == log->last_recovery)
        return false;
    log->last_recovery = second;
    return true;
}

/* True if the caller is to replay. */
static bool add_method(struct code_log *log, const struct code *reported, jmethodID id, const void *compile_info) {
    SCOPE_LOCK(&log->lock);
    struct code *code = admit(log, reported);
    if (!code)
        return false;
    bool is_written = code_writer_add_method(&log->writer, code, id, compile_info);
    struct method_set *earlier = code->methods;
    code->methods = method_cache_end_batch(&log->methods);
    method_cache_release(&log->methods, earlier);
    if (!is_written)
        return false;
    return claim_recovery(log);
}

bool code_log_method_loaded(struct code_log *log, jmethodID id, const void *address, jint size, const void *info) {
    if (code_log_is_stopped(log)) {
        code_log_listen(log, JVMTI_DISABLE); /* saves the JVM from building more events */
        return false;
    }
    if (size <= 0)
        return false;
    struct code reported = {.start = (uintptr_t)address, .size = (uint64_t)size, .identity = (uintptr_t)id};
    bool should_recover = add_method(log, &reported, id, info);
    if (!should_recover)
        return false;
    if (pthread_mutex_trylock(&log->replay_lock))
        return false;
    replay(log);
    pthread_mutex_unlock(&log->replay_lock);
    return true;
}

void code_log_method_unloaded(struct code_log *log, jmethodID id, const void *address) {
    SCOPE_LOCK(&log->lock);
    /* This address is the first instruction's, while that of the load takes in the constants before it. */
    struct code *code = code_table_overlap(&log->table, (uintptr_t)address, 1);
    if (code && !code->is_stub && code->identity == (uintptr_t)id)
        unload(log, code, agent_files_now(log->files));
}

void code_log_stub_generated(struct code_log *log, const char *name, const void *address, jint size) {
    if (code_log_is_stopped(log) || size <= 0 || !name || blob_is_temporary(name))
        return;
    struct code reported = {
        .start = (uintptr_t)address, .size = (uint64_t)size, .identity = hash_text(0, name), .is_stub = true};
    SCOPE_LOCK(&log->lock);
    struct code *code = admit(log, &reported);
    if (code)
        code_writer_add_stub(&log->writer, code, name);
}
