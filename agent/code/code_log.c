/* Decides which of the code that the JVM reports is new, and when it must all be reported again.
 *
 * A debugger can suspend a thread in any call to the JVM, for any time, so no thread may wait for one that is in such a
 * call. A method is therefore described first, with no lock, and then written under the lock. */
#include "agent/code/code_log.h"

#include "base/cleanup.h"
#include "base/clock.h"

/* On the stack of the thread that replays. */
struct replay {
    pthread_t thread;
    uint64_t beginning;
    uint64_t first_batch; /* of the method cache; 0 until it has described code */
    struct replay *next;
};

/* A CompiledMethodLoad event. */
struct method_report {
    struct code code;
    jmethodID id;
    const void *compile_info;
};

/* What is left to do after a method is written. */
enum sequel { SEQUEL_NONE, SEQUEL_REPLAY, SEQUEL_METHODS };

void code_log_init(struct code_log *log, JavaVM *java_vm, jvmtiEnv *jvmti, const struct vm *vm,
                   struct agent_files *files, bool jvm_names) {
    *log = (struct code_log){
        .jvmti = jvmti,
        .vm = vm,
        .files = files,
        .jvm_names = jvm_names,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    method_source_init(&log->source, java_vm, jvmti, vm);
    occupant_layout_init(&log->occupants, vm);
    describer_init(&log->describer, &log->source, &log->last_number);
    code_table_init(&log->table, agent_files_start_time(files));
    code_writer_init(&log->writer, files, vm);
}

void code_log_deinit(struct code_log *log) {
    code_writer_deinit(&log->writer);
    code_table_deinit(&log->table, &log->describer.methods);
    describer_deinit(&log->describer);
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

void code_log_write_class(struct code_log *log, struct class_records *records) {
    SCOPE_LOCK(&log->lock);
    code_writer_add_class(&log->writer, records);
}

void code_log_flush(struct code_log *log) {
    SCOPE_LOCK(&log->lock);
    code_writer_flush(&log->writer);
}

bool code_log_renew_files(struct code_log *log) {
    agent_files_await_renewal(log->files);
    SCOPE_LOCK(&log->lock);
    return code_writer_renew(&log->writer);
}

bool code_log_is_stopped(const struct code_log *log) {
    return code_writer_is_stopped(&log->writer);
}

/* That of the calling thread, or NULL. */
static struct replay *find_replay(const struct code_log *log) {
    struct replay *replay = log->replays;
    while (replay && !pthread_equal(replay->thread, pthread_self()))
        replay = replay->next;
    return replay;
}

static bool is_replaying(const struct code_log *log) {
    return find_replay(log) != NULL;
}

bool code_log_is_replaying(struct code_log *log) {
    SCOPE_LOCK(&log->lock);
    return is_replaying(log);
}

static enum occupant_fate find_fate(const struct code_log *log, const struct code *code) {
    return occupant_find_fate(&log->occupants, &code->occupant, code->start, code->size);
}

/* Removes code whose address is reported as another's: a replay or a stub overtakes the unloads in the queue, a stub is
 * freed with no event, or the new code lies within its blob. */
static void evict(struct code_log *log, struct code *code, bool is_replay) {
    uint64_t now = agent_files_now(log->files);
    uint64_t end = now;
    if (find_fate(log, code) != OCCUPANT_PRESENT) {
        bool has_no_bound = code->is_stub && is_replay; /* neither of the two came through the queue */
        end = has_no_bound ? code->date + 1 : code_table_last_certain(&log->table, code);
    }
    code_writer_add_unload(&log->writer, code, end);
    code_table_remove(&log->table, code, now, true);
}

static bool is_same(const struct code *known, const struct code *reported, bool is_replayed_stub) {
    if (!known || known->start != reported->start || known->size != reported->size ||
        known->is_stub != reported->is_stub)
        return false;
    if (known->occupant.compile_id != reported->occupant.compile_id)
        return false;
    return known->identity == reported->identity || !known->identity || is_replayed_stub;
}

/* The table's entry for reported code, or NULL if nothing of it remains to be written. */
static struct code *admit(struct code_log *log, const struct code *reported) {
    struct code *known = code_table_overlap(&log->table, reported->start, reported->size);
    bool is_replay = is_replaying(log);
    /* A replay names some stubs more briefly than their own events do, and also reports the blobs around stubs. */
    bool is_replayed_stub = reported->is_stub && is_replay;
    if (is_same(known, reported, is_replayed_stub))
        return code_writer_lacks(&log->writer, known) ? known : NULL;
    bool is_left_behind = known && known->index && !code_writer_has(&log->writer, known); /* in the old files */
    if (known && is_replayed_stub && !is_left_behind && find_fate(log, known) == OCCUPANT_PRESENT)
        return NULL;
    for (; known; known = code_table_overlap(&log->table, reported->start, reported->size))
        evict(log, known, is_replay);
    struct code *code = code_table_add(&log->table, reported);
    if (!code)
        code_writer_note_no_memory(&log->writer);
    else if (is_replayed_stub)
        code->identity = 0;
    else if (!is_replay && !code->is_stub)
        code_table_note_queued(&log->table, code);
    return code;
}

static void begin_replay(struct code_log *log, struct replay *replay) {
    SCOPE_LOCK(&log->lock);
    *replay = (struct replay){.thread = pthread_self(), .next = log->replays};
    replay->beginning = code_writer_begin_replay(&log->writer);
    log->replays = replay;
}

static void end_replay(struct code_log *log, const struct replay *replay) {
    SCOPE_LOCK(&log->lock);
    struct replay **link = &log->replays;
    while (*link != replay)
        link = &(*link)->next;
    *link = replay->next;
    code_writer_end_replay(&log->writer, replay->beginning);
}

void code_log_replay(struct code_log *log) {
    if (code_log_is_stopped(log))
        return;
    struct replay replay;
    begin_replay(log, &replay);
    (*log->jvmti)->GenerateEvents(log->jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    (*log->jvmti)->GenerateEvents(log->jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
    end_replay(log, &replay);
}

/* After a write that worked: true if an earlier one failed, and the caller is to replay. On a disk that stays nearly
 * full that happens often, so the replays, which cost as much as an attach, are kept a second apart. */
static bool claim_recovery(struct code_log *log) {
    if (!code_writer_has_missed_code(&log->writer) || is_replaying(log))
        return false;
    uint64_t second = clock_now() / SECOND;
    if (second == log->last_recovery)
        return false;
    log->last_recovery = second;
    return true;
}

/* Writes the method from the describer's answer, unless it has none. */
static enum sequel write_method(struct code_log *log, const struct code *reported, struct describer *describer,
                                bool is_named) {
    SCOPE_LOCK(&log->lock);
    struct code *code = admit(log, reported);
    bool is_borrowed = describer == &log->describer;
    /* The files were renewed while it answered. The replay that comes with that writes the code. */
    bool is_outdated = is_borrowed && log->describer_edition != code_writer_edition(&log->writer);
    bool is_written = false;
    if (code && is_named && !is_outdated)
        is_written = code_writer_add_method(&log->writer, code, describer);
    struct method_set *used = method_cache_end_batch(&describer->methods);
    if (code && is_borrowed)
        code_table_hold(&log->table, code, used);
    else
        method_cache_release(&describer->methods, used);
    if (is_borrowed)
        log->is_describer_lent = false;
    if (!is_written)
        return SEQUEL_NONE;
    if (claim_recovery(log))
        return SEQUEL_REPLAY;
    return code_writer_claim_methods(&log->writer) ? SEQUEL_METHODS : SEQUEL_NONE;
}

static enum sequel describe_and_write(struct code_log *log, const struct method_report *report,
                                      struct describer *describer) {
    struct compiled_code compiled = {report->code.start, report->code.size, report->compile_info};
    bool is_named = describer_ask(describer, report->id, &compiled, log->jvm_names);
    if (is_named && occupant_is_retired(&log->occupants, &report->code.occupant))
        describer_drop_doubtful(describer, report->id, &compiled, log->jvm_names);
    return write_method(log, &report->code, describer, is_named);
}

enum loan { LOAN_NEEDLESS, LOAN_GRANTED, LOAN_REFUSED };

/* If it is granted, the describer is this thread's until write_method. */
static enum loan borrow_describer(struct code_log *log, const struct code *reported) {
    SCOPE_LOCK(&log->lock);
    const struct code *known = code_table_overlap(&log->table, reported->start, reported->size);
    if (is_same(known, reported, false) && !code_writer_lacks(&log->writer, known))
        return LOAN_NEEDLESS;
    if (log->is_describer_lent)
        return LOAN_REFUSED;
    log->is_describer_lent = true;
    if (log->describer_edition != code_writer_edition(&log->writer))
        definitions_forget(&log->describer.definitions);
    log->describer_edition = code_writer_edition(&log->writer);
    struct replay *replay = find_replay(log);
    if (replay && !replay->first_batch)
        replay->first_batch = method_cache_batch(&log->describer.methods);
    method_cache_trust_from(&log->describer.methods, replay ? replay->first_batch : 0);
    struct method_set *released = code_table_take_released(&log->table);
    method_cache_release(&log->describer.methods, released);
    return LOAN_GRANTED;
}

static enum sequel add_method(struct code_log *log, const struct method_report *report) {
    enum loan loan = borrow_describer(log, &report->code);
    if (loan == LOAN_NEEDLESS)
        return SEQUEL_NONE;
    if (loan == LOAN_GRANTED)
        return describe_and_write(log, report, &log->describer);
    AUTO(describer) struct describer spare; /* slower, as its cache is empty */
    describer_init(&spare, &log->source, &log->last_number);
    return describe_and_write(log, report, &spare);
}

static bool claim_methods(struct code_log *log) {
    SCOPE_LOCK(&log->lock);
    return code_writer_claim_methods(&log->writer);
}

static bool claim_idle_recovery(struct code_log *log) {
    SCOPE_LOCK(&log->lock);
    return code_writer_has_missed_code(&log->writer) && agent_files_have_space(log->files) && claim_recovery(log);
}

bool code_log_recover(struct code_log *log) {
    if (!claim_idle_recovery(log))
        return false;
    code_log_replay(log);
    return claim_methods(log);
}

bool code_log_method_loaded(struct code_log *log, jmethodID id, const void *address, jint size, const void *info) {
    if (code_log_is_stopped(log)) {
        code_log_listen(log, JVMTI_DISABLE); /* saves the JVM from building more events */
        return false;
    }
    if (size <= 0)
        return false;
    agent_files_await_readers(log->files); /* this is the JVM's service thread, or one that replays */
    struct code reported = {.start = (uintptr_t)address, .size = (uint64_t)size, .identity = (uintptr_t)id};
    reported.occupant = occupant_at(&log->occupants, reported.start, true);
    enum sequel sequel = add_method(log, &(struct method_report){reported, id, info});
    if (sequel != SEQUEL_REPLAY)
        return sequel == SEQUEL_METHODS;
    code_log_replay(log);
    return claim_methods(log);
}

/* A replay overtakes the queue, so the event may be that of an earlier occupant. But the id does not settle it: a
 * redefinition gives an old method a new one. */
static bool is_meant(const struct code_log *log, const struct code *code, jmethodID id, enum occupant_fate fate) {
    if (code->identity == (uintptr_t)id || fate != OCCUPANT_PRESENT)
        return true;
    return occupant_is_retired(&log->occupants, &code->occupant);
}

void code_log_method_unloaded(struct code_log *log, jmethodID id, const void *address) {
    SCOPE_LOCK(&log->lock);
    /* This address is the first instruction's, while that of the load takes in the constants before it. */
    struct code *code = code_table_overlap(&log->table, (uintptr_t)address, 1);
    if (!code || code->is_stub)
        return;
    uint64_t now = agent_files_now(log->files); /* the fate must be that of a later moment */
    enum occupant_fate fate = find_fate(log, code);
    if (!is_meant(log, code, id, fate))
        return;
    bool is_replaced = fate == OCCUPANT_REPLACED;
    code_writer_add_unload(&log->writer, code, is_replaced ? code_table_last_certain(&log->table, code) : now);
    code_table_remove(&log->table, code, now, is_replaced);
}

void code_log_stub_generated(struct code_log *log, const char *name, const void *address, jint size) {
    if (code_log_is_stopped(log) || size <= 0 || !name || blob_is_temporary(name))
        return;
    if (code_log_is_replaying(log))
        agent_files_await_readers(log->files);
    struct code reported = {
        .start = (uintptr_t)address, .size = (uint64_t)size, .identity = hash_text(0, name), .is_stub = true};
    reported.occupant = occupant_at(&log->occupants, reported.start, false);
    SCOPE_LOCK(&log->lock);
    struct code *code = admit(log, &reported);
    if (code)
        code_writer_add_stub(&log->writer, code, name);
}
