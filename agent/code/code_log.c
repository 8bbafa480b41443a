/* Handles the three code events. */
#include "agent/code/code_log.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "agent/hotspot/eh_frame.h"
#include "agent/log.h"
#include "base/cleanup.h"
#include "format/java_names.h"
#include "format/records.h"

enum { MOST_WAITING_BYTES = 4096 };

/* Blobs that GenerateEvents reports though nothing runs in them: code is assembled there, then copied. */
static const char *const temporary_buffers[] = {
    "C1 temporary CodeBuffer",
    "Compile::scratch_buffer",
    "Compile::Fill_buffer",
    "JVMCI temporary CodeBuffer",
    "JVMCI Compiler CodeBuffer",
    "Signature Handler Temp Buffer",
    "adapters",
};

void code_log_init(struct code_log *log, jvmtiEnv *jvmti, const struct vm *vm, struct agent_files *files,
                   bool jvm_names) {
    *log = (struct code_log){
        .jvmti = jvmti,
        .files = files,
        .jvm_names = jvm_names,
        .replay_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .table = {.methods = &log->methods, .start_time = files->start_time},
        .lines = {.methods = &log->methods,
                  .definitions = &log->definitions,
                  .dump = &log->records,
                  .sidecar = &log->notes},
    };
    method_cache_init(&log->methods, jvmti, vm);
}

void code_log_deinit(struct code_log *log) {
    code_table_deinit(&log->table);
    method_cache_deinit(&log->methods);
    lines_writer_deinit(&log->lines);
    perfmap_deinit(&log->perfmap);
    buffer_deinit(&log->definitions.records);
    buffer_deinit(&log->records);
    buffer_deinit(&log->notes);
    buffer_deinit(&log->symbol);
    buffer_deinit(&log->rules);
}

jvmtiError code_log_listen(struct code_log *log, jvmtiEventMode mode) {
    static const jvmtiEvent events[] = {JVMTI_EVENT_COMPILED_METHOD_UNLOAD, JVMTI_EVENT_COMPILED_METHOD_LOAD,
                                        JVMTI_EVENT_DYNAMIC_CODE_GENERATED};
    jvmtiError result = JVMTI_ERROR_NONE;
    for (size_t i = 0; i < ARRAY_LENGTH(events) && !result; i++)
        result = (*log->jvmti)->SetEventNotificationMode(log->jvmti, mode, events[i], NULL);
    return result;
}

static void warn(struct code_log *log, const struct error *error, const char *consequence) {
    if (!log->has_warned)
        log_line("%s; %s", error->text, consequence);
    log->has_warned = true;
}

void code_log_warn(struct code_log *log, const struct error *error, const char *consequence) {
    SCOPE_LOCK(&log->lock);
    warn(log, error, consequence);
}

void code_log_keep_perfmap(struct code_log *log) {
    SCOPE_LOCK(&log->lock);
    struct error error;
    if (!log->keeps_perfmap && !(log->keeps_perfmap = agent_files_open_perfmap(log->files, &error)))
        warn(log, &error, "no perf map is kept");
}

bool code_log_keep_unwinding(struct code_log *log, const struct vm *vm) {
    SCOPE_LOCK(&log->lock);
    return log->unwinds = log->unwinds || blob_layout_init(&log->blobs, vm);
}

void code_log_note_coarse_code(struct code_log *log) {
    SCOPE_LOCK(&log->lock);
    char index[24];
    snprintf(index, sizeof index, "%" PRIu64, log->last_index);
    agent_files_append_fact(log->files, SIDECAR_FACT_COARSE_THROUGH, index);
}

static bool check_result(struct code_log *log, enum append_result result, const struct error *error) {
    if (result != APPEND_WRITTEN)
        agent_files_begin_gap(log->files, result == APPEND_FAILED ? SIDECAR_WRITE_FAILED : SIDECAR_LIMIT,
                              log->first_unload_time ? log->first_unload_time : agent_files_now(log->files));
    if (result == APPEND_FAILED) {
        log->has_missed_code = true;
        warn(log, error, "new code goes unnamed until writing works again");
    } else if (result != APPEND_WRITTEN) {
        log->is_stopped = true;
        if (result == APPEND_LIMIT)
            warn(log, error, "no more code is written");
    }
    return result == APPEND_WRITTEN;
}

static bool check_memory(struct code_log *log, bool has_failed) {
    return !has_failed || check_result(log, APPEND_FAILED, &(struct error){ENOMEM, "out of memory"});
}

bool code_log_write_notes(struct code_log *log) {
    struct buffer *definitions = &log->definitions.records;
    struct iovec parts[] = {{definitions->data, definitions->size}, {log->notes.data, log->notes.size}};
    struct error error;
    bool is_written = check_memory(log, definitions->failed || log->notes.failed) &&
                      (!log->notes.size ||
                       check_result(log, agent_files_append(log->files, AGENT_FILE_SIDECAR, parts, 2, &error), &error));
    if (!is_written)
        definitions_forget(&log->definitions);
    buffer_clear(definitions);
    buffer_clear(&log->notes);
    log->first_unload_time = 0;
    return is_written;
}

static size_t size_of_tag(const struct code *code) {
    return code->reuses_address && !code->is_stub ? 2 * sizeof(uint32_t) : 0;
}

/* Appends the code's frames record to `notes`, and to `records` its unwinding record if it is not yet in the dump. */
static void add_rules(struct code_log *log, const struct code *code, const char *symbol) {
    enum { SMALLEST_BLOB_HEADER = 80 }; /* which the unwinding data may cover, as no code runs there */
    struct blob blob;
    struct buffer *rows = &log->rules;
    if (!blob_find(&log->blobs, code->start, &blob))
        return;
    buffer_clear(rows);
    rules_find(rows, (const uint8_t *)(uintptr_t)code->start, code->size, blob.frame_size,
               code->is_stub ? symbol : NULL);
    if (rows->failed || !rows->size)
        return;
    size_t offset = record_begin(&log->notes, SIDECAR_FRAMES, code->date);
    buffer_append_varint(&log->notes, code->index ? code->index : log->last_index + 1);
    const struct rule_row *first = (const struct rule_row *)rows->data;
    for (const struct rule_row *row = first; row < first + rows->size / sizeof *row; row++) {
        buffer_append_varint(&log->notes, row->offset);
        buffer_append_varint(&log->notes, row->rule);
        buffer_append_varint(&log->notes, row->size);
    }
    record_end(&log->notes, offset, 0);
    /* Other stubs lie side by side in one blob, with no room between them. */
    bool is_alone = !code->is_stub || blob.frame_size || first->rule == SIDECAR_RULE_INTERPRETER;
    uint64_t size = code->size + size_of_tag(code), end = code->start + ((size + 7) & ~7ULL),
             limit = blob.end + SMALLEST_BLOB_HEADER;
    if (!code->index)
        eh_frame_append_record(&log->records, rows, size, is_alone && limit > end ? limit - end : 0, code->date);
}

/* Appends the load record to `records`, which may hold the code's other records, and writes them all. */
static bool write_load(struct code_log *log, struct code *code, const char *symbol) {
    uint64_t index = ++log->last_index;
    /* A perf built with libcrypto takes a hash of address and code for the build id, and would give identical code
     * at a reused address the earlier name from ~/.debug. So that code ends in an x86 NOP with a unique operand. The
     * 8 bytes lie in the blob's own data or the next one's header, and are never run. */
    uint32_t tag[2] = {0x00841f0f, (uint32_t)(index + log->files->start_time)};
    size_t tag_size = size_of_tag(code);
    struct buffer *out = &log->records;
    size_t offset = record_begin(out, JIT_CODE_LOAD, code->date);
    /* The thread that compiled the code is not known. */
    struct jitdump_load load = {log->files->pid, log->files->pid,       code->start,
                                code->start,     code->size + tag_size, index};
    buffer_append(out, &load, sizeof load);
    buffer_append_string(out, symbol);
    record_end(out, offset, load.code_size);
    /* The sidecar comes first, so that no reader finds code without its inlined frames. */
    if (!code_log_write_notes(log) || !check_memory(log, out->failed))
        return false;
    struct error error;
    struct iovec parts[] = {{out->data, out->size}, {(void *)(uintptr_t)code->start, code->size}, {tag, tag_size}};
    if (!check_result(log, agent_files_append(log->files, AGENT_FILE_DUMP, parts, tag_size ? 3 : 2, &error), &error))
        return false;
    code->index = index;
    return true;
}

/* Writes what is lacking of the code, whose name is in `symbol`. True if it went into the dump. */
static bool write_code(struct code_log *log, struct code *code) {
    const char *symbol = buffer_text(&log->symbol);
    log->records.failed |= log->symbol.failed;
    bool lacks_rules = log->unwinds && !code->has_rules;
    if (lacks_rules)
        add_rules(log, code, symbol);
    bool is_new = !code->index, is_written = is_new && write_load(log, code, symbol);
    if (lacks_rules)
        code->has_rules = is_new ? is_written : code_log_write_notes(log);
    struct error error;
    if (log->keeps_perfmap && !code->is_in_perfmap && !log->is_stopped)
        code->is_in_perfmap = check_result(log, perfmap_add(&log->perfmap, log->files, code, symbol, &error), &error);
    return is_written;
}

/* Unloads come in bursts, and matter only once other code arrives, so they go out with the next code. */
static void unload(struct code_log *log, struct code *code, uint64_t now) {
    if (code->index && !log->is_stopped) {
        size_t offset = record_begin(&log->notes, SIDECAR_UNLOAD, now);
        buffer_append_varint(&log->notes, code->index);
        record_end(&log->notes, offset, 0);
        log->first_unload_time = log->first_unload_time ? log->first_unload_time : now;
        if (log->notes.size >= MOST_WAITING_BYTES)
            code_log_write_notes(log);
    }
    code_table_remove(&log->table, code, now);
}

bool code_log_is_replaying(const struct code_log *log) {
    return pthread_equal(log->replaying_thread, pthread_self());
}

/* The table's entry for reported code, or NULL if nothing of it remains to be written. */
static struct code *admit(struct code_log *log, const struct code *reported) {
    struct code *known = code_table_overlap(&log->table, reported->start, reported->size);
    bool is_same = known && known->start == reported->start && known->size == reported->size &&
                   known->is_stub == reported->is_stub;
    /* A replay names some stubs more briefly than their own events do, and also reports the blobs around stubs. */
    bool is_replayed_stub = reported->is_stub && code_log_is_replaying(log);
    if (is_same && (known->identity == reported->identity || !known->identity || is_replayed_stub))
        return !known->index || (log->keeps_perfmap && !known->is_in_perfmap) || (log->unwinds && !known->has_rules)
                   ? known
                   : NULL;
    if (known && is_replayed_stub)
        return NULL;
    /* A stub is freed with no event, and a replay overtakes the unloads in the queue. */
    uint64_t now = agent_files_now(log->files);
    for (; known; known = code_table_overlap(&log->table, reported->start, reported->size))
        unload(log, known, now);
    struct code *code = code_table_add(&log->table, reported, now);
    if (code && is_replayed_stub)
        code->identity = 0;
    check_memory(log, !code);
    return code;
}

static bool write_method(struct code_log *log, struct code *code, jmethodID id, const void *compile_info) {
    struct method *method = method_cache_get(&log->methods, id);
    bool is_written = false;
    if (method) {
        buffer_clear(&log->records);
        buffer_clear(&log->symbol);
        method_append_symbol(&log->symbol, method, log->jvm_names);
        struct compiled_code compiled = {code->start, code->size, code->date, log->last_index + 1, compile_info};
        if (!code->index)
            lines_write(&log->lines, &compiled);
        is_written = write_code(log, code);
    }
    struct method_set *earlier = code->methods;
    code->methods = method_cache_end_batch(&log->methods);
    method_cache_release(&log->methods, earlier);
    return is_written;
}

/* The caller holds replay_lock. */
static void replay(struct code_log *log) {
    pthread_mutex_lock(&log->lock);
    log->has_missed_code = false;
    pthread_mutex_unlock(&log->lock);
    log->replaying_thread = pthread_self();
    (*log->jvmti)->GenerateEvents(log->jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    (*log->jvmti)->GenerateEvents(log->jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
    log->replaying_thread = (pthread_t)0;
    SCOPE_LOCK(&log->lock);
    if (!log->is_stopped && code_log_write_notes(log) && !log->has_missed_code)
        agent_files_end_gap(log->files);
}

void code_log_replay(struct code_log *log) {
    SCOPE_LOCK(&log->replay_lock);
    if (!log->is_stopped)
        replay(log);
}

/* A write has worked again after a failure. On a disk that stays nearly full that happens often, so the replays,
 * which cost as much as an attach, are kept a second apart. */
static bool is_time_to_recover(struct code_log *log) {
    if (!log->has_missed_code || code_log_is_replaying(log))
        return false;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (now.tv_sec == log->last_replay)
        return false;
    log->last_replay = now.tv_sec;
    return true;
}

bool code_log_method_loaded(struct code_log *log, jmethodID id, const void *address, jint size, const void *info) {
    if (log->is_stopped) {
        code_log_listen(log, JVMTI_DISABLE); /* saves the JVM from building more events */
        return false;
    }
    struct code reported = {.start = (uintptr_t)address, .size = (uint64_t)size, .identity = (uintptr_t)id};
    pthread_mutex_lock(&log->lock);
    struct code *code = size > 0 ? admit(log, &reported) : NULL;
    bool should_recover = code && write_method(log, code, id, info) && is_time_to_recover(log);
    pthread_mutex_unlock(&log->lock);
    if (!should_recover || pthread_mutex_trylock(&log->replay_lock))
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

static bool is_temporary_buffer(const char *name) {
    for (size_t i = 0; i < ARRAY_LENGTH(temporary_buffers); i++)
        if (!strcmp(name, temporary_buffers[i]))
            return true;
    return false;
}

void code_log_stub_generated(struct code_log *log, const char *name, const void *address, jint size) {
    if (log->is_stopped || size <= 0 || !name || is_temporary_buffer(name))
        return;
    struct code reported = {
        .start = (uintptr_t)address, .size = (uint64_t)size, .identity = hash_text(0, name), .is_stub = true};
    SCOPE_LOCK(&log->lock);
    struct code *code = admit(log, &reported);
    if (!code)
        return;
    buffer_clear(&log->records);
    buffer_clear(&log->symbol);
    java_append_name(&log->symbol, name);
    write_code(log, code);
}
