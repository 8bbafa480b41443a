/* Builds and writes the records of code. */
#include "agent/code/writer.h"

#include <inttypes.h>
#include <stdio.h>

#include "agent/hotspot/eh_frame.h"
#include "agent/log.h"
#include "format/java_names.h"
#include "format/records.h"

enum { MOST_WAITING_BYTES = 4096 };

void code_writer_init(struct code_writer *writer, struct agent_files *files, struct method_cache *methods,
                      bool jvm_names) {
    *writer = (struct code_writer){.files = files, .methods = methods, .jvm_names = jvm_names};
    lines_writer_init(&writer->lines, methods, &writer->definitions, &writer->records, &writer->notes);
}

void code_writer_deinit(struct code_writer *writer) {
    lines_writer_deinit(&writer->lines);
    perfmap_deinit(&writer->perfmap);
    definitions_deinit(&writer->definitions);
    buffer_deinit(&writer->records);
    buffer_deinit(&writer->notes);
    buffer_deinit(&writer->symbol);
    buffer_deinit(&writer->rules);
}

void code_writer_warn(struct code_writer *writer, const struct error *error, const char *consequence) {
    if (!writer->has_warned)
        log_line("%s; %s", error->text, consequence);
    writer->has_warned = true;
}

void code_writer_keep_perfmap(struct code_writer *writer) {
    if (writer->keeps_perfmap)
        return;
    struct error error;
    writer->keeps_perfmap = agent_files_open_perfmap(writer->files, &error);
    if (!writer->keeps_perfmap)
        code_writer_warn(writer, &error, "no perf map is kept");
}

bool code_writer_keep_rules(struct code_writer *writer, const struct vm *vm) {
    if (!writer->keeps_rules)
        writer->keeps_rules = blob_layout_init(&writer->blobs, vm);
    return writer->keeps_rules;
}

void code_writer_note_coarse_code(struct code_writer *writer) {
    char index[24];
    snprintf(index, sizeof index, "%" PRIu64, writer->last_index);
    agent_files_append_fact(writer->files, SIDECAR_FACT_COARSE_THROUGH, index);
}

static void note_failure(struct code_writer *writer, enum append_result result, const struct error *error) {
    uint64_t since = writer->first_unload_time ? writer->first_unload_time : agent_files_now(writer->files);
    agent_files_begin_gap(writer->files, result == APPEND_FAILED ? SIDECAR_WRITE_FAILED : SIDECAR_LIMIT, since);
    if (result == APPEND_FAILED) {
        writer->has_missed_code = true;
        code_writer_warn(writer, error, "new code goes unnamed until writing works again");
        return;
    }
    writer->is_stopped = true;
    if (result == APPEND_LIMIT)
        code_writer_warn(writer, error, "no more code is written");
}

void code_writer_note_no_memory(struct code_writer *writer) {
    static const struct error error = {ENOMEM, "out of memory"};
    note_failure(writer, APPEND_FAILED, &error);
}

static bool write_parts(struct code_writer *writer, enum agent_file_id id, const struct iovec *parts, int count) {
    struct error error;
    enum append_result result = agent_files_append(writer->files, id, parts, count, &error);
    if (result != APPEND_WRITTEN)
        note_failure(writer, result, &error);
    return result == APPEND_WRITTEN;
}

/* Writes `notes` to the sidecar, after the definitions that they use. */
static bool write_notes(struct code_writer *writer) {
    const struct buffer *definitions = definitions_pending(&writer->definitions);
    struct iovec parts[] = {{definitions->data, definitions->size}, {writer->notes.data, writer->notes.size}};
    bool is_written = true;
    if (definitions->failed || writer->notes.failed) {
        code_writer_note_no_memory(writer);
        is_written = false;
    } else if (writer->notes.size) {
        is_written = write_parts(writer, AGENT_FILE_SIDECAR, parts, 2);
    }
    definitions_settle(&writer->definitions, is_written);
    buffer_clear(&writer->notes);
    writer->first_unload_time = 0;
    return is_written;
}

static size_t size_of_tag(const struct code *code) {
    return code->reuses_address && !code->is_stub ? 2 * sizeof(uint32_t) : 0;
}

static void append_rules_record(struct code_writer *writer, const struct code *code) {
    struct buffer *out = &writer->notes;
    size_t offset = record_begin(out, SIDECAR_RULES, code->date);
    buffer_append_varint(out, code->index ? code->index : writer->last_index + 1);
    const struct rule_row *rows = (const struct rule_row *)writer->rules.data;
    for (size_t i = 0; i < writer->rules.size / sizeof *rows; i++) {
        buffer_append_varint(out, rows[i].offset);
        buffer_append_varint(out, rows[i].rule);
        buffer_append_varint(out, rows[i].size);
    }
    record_end(out, offset, 0);
}

static void append_unwinding_record(struct code_writer *writer, const struct code *code, const struct blob *blob) {
    const struct rule_row *first = (const struct rule_row *)writer->rules.data;
    /* Other stubs lie side by side in one blob, with no room between them. */
    bool is_alone = !code->is_stub || blob->frame_size || first->rule == SIDECAR_RULE_INTERPRETER;
    uint64_t size = code->size + size_of_tag(code);
    uint64_t end = code->start + ((size + 7) & ~7ULL);
    uint64_t room = is_alone && blob->idle_end > end ? blob->idle_end - end : 0;
    eh_frame_append_record(&writer->records, &writer->rules, size, room, code->date);
}

/* Appends the code's rules to `notes`, and also to `records` if it is not yet in the dump. */
static void append_rules(struct code_writer *writer, const struct code *code, const char *symbol) {
    struct blob blob;
    if (!blob_find(&writer->blobs, code->start, &blob))
        return;
    buffer_clear(&writer->rules);
    rules_find(&writer->rules, (const uint8_t *)(uintptr_t)code->start, code->size, blob.frame_size,
               code->is_stub ? symbol : NULL);
    if (writer->rules.failed || !writer->rules.size)
        return;
    append_rules_record(writer, code);
    if (!code->index)
        append_unwinding_record(writer, code, &blob);
}

/* Appends the load record to `records`, which may hold the code's other records, and writes them all. */
static bool write_load(struct code_writer *writer, struct code *code, const char *symbol) {
    writer->last_index++;
    uint64_t index = writer->last_index;
    /* A perf built with libcrypto takes a hash of address and code for the build id, and would give identical code
     * at a reused address the earlier name from ~/.debug. So that code ends in an x86 NOP with a unique operand. The
     * 8 bytes lie in the blob's own data or the next one's header, and are never run. */
    uint32_t tag[2] = {0x00841f0f, (uint32_t)(index + agent_files_start_time(writer->files))};
    size_t tag_size = size_of_tag(code);
    struct buffer *out = &writer->records;
    size_t offset = record_begin(out, JIT_CODE_LOAD, code->date);
    uint32_t pid = agent_files_pid(writer->files); /* also for the thread that compiled it, which is not known */
    struct jitdump_load load = {pid, pid, code->start, code->start, code->size + tag_size, index};
    buffer_append(out, &load, sizeof load);
    buffer_append_string(out, symbol);
    record_end(out, offset, load.code_size);
    /* The sidecar comes first, so that no reader finds code without its inlined frames. */
    if (!write_notes(writer))
        return false;
    if (out->failed || writer->symbol.failed) {
        code_writer_note_no_memory(writer);
        return false;
    }
    struct iovec parts[] = {{out->data, out->size}, {(void *)(uintptr_t)code->start, code->size}, {tag, tag_size}};
    if (!write_parts(writer, AGENT_FILE_DUMP, parts, tag_size ? 3 : 2))
        return false;
    code->index = index;
    return true;
}

static void write_perfmap_line(struct code_writer *writer, struct code *code, const char *symbol) {
    struct error error;
    enum append_result result = perfmap_add(&writer->perfmap, writer->files, code, symbol, &error);
    if (result == APPEND_WRITTEN)
        code->is_in_perfmap = true;
    else
        note_failure(writer, result, &error);
}

static bool lacks_rules(const struct code_writer *writer, const struct code *code) {
    return writer->keeps_rules && !code->has_rules;
}

static bool lacks_perfmap_line(const struct code_writer *writer, const struct code *code) {
    return writer->keeps_perfmap && !code->is_in_perfmap;
}

bool code_writer_lacks(const struct code_writer *writer, const struct code *code) {
    return !code->index || lacks_perfmap_line(writer, code) || lacks_rules(writer, code);
}

/* Writes what is lacking of the code, whose name is in `symbol`. True if it went into the dump. */
static bool write_code(struct code_writer *writer, struct code *code) {
    const char *symbol = buffer_text(&writer->symbol);
    bool is_new = !code->index;
    bool adds_rules = lacks_rules(writer, code);
    if (adds_rules)
        append_rules(writer, code, symbol);
    bool is_written = false;
    if (is_new)
        is_written = write_load(writer, code, symbol);
    else if (adds_rules)
        is_written = write_notes(writer);
    if (adds_rules)
        code->has_rules = is_written;
    if (lacks_perfmap_line(writer, code) && !writer->is_stopped)
        write_perfmap_line(writer, code, symbol);
    return is_new && is_written;
}

bool code_writer_add_method(struct code_writer *writer, struct code *code, jmethodID id, const void *compile_info) {
    const struct method *method = method_cache_get(writer->methods, id);
    if (!method)
        return false;
    buffer_clear(&writer->records);
    buffer_clear(&writer->symbol);
    method_append_symbol(&writer->symbol, method, writer->jvm_names);
    struct compiled_code compiled = {code->start, code->size, code->date, writer->last_index + 1, compile_info};
    if (!code->index)
        lines_write(&writer->lines, &compiled);
    return write_code(writer, code);
}

void code_writer_add_stub(struct code_writer *writer, struct code *code, const char *name) {
    buffer_clear(&writer->records);
    buffer_clear(&writer->symbol);
    java_append_name(&writer->symbol, name);
    write_code(writer, code);
}

/* Unloads come in bursts, and matter only once other code arrives, so they go out with the next code. */
void code_writer_add_unload(struct code_writer *writer, const struct code *code, uint64_t now) {
    if (!code->index || writer->is_stopped)
        return;
    size_t offset = record_begin(&writer->notes, SIDECAR_UNLOAD, now);
    buffer_append_varint(&writer->notes, code->index);
    record_end(&writer->notes, offset, 0);
    if (!writer->first_unload_time)
        writer->first_unload_time = now;
    if (writer->notes.size >= MOST_WAITING_BYTES)
        write_notes(writer);
}

static void append_table_entry(struct code_writer *writer, struct method *method) {
    struct buffer *out = &writer->notes;
    struct method_bytecodes bytecodes = method_cache_bytecodes(writer->methods, method);
    uint32_t number = definitions_number(&writer->definitions, method);
    buffer_append_varint(out, number);
    buffer_append_varint(out, method->version);
    buffer_append_varint(out, bytecodes.start);
    buffer_append_varint(out, bytecodes.size);
    buffer_append_varint(out, method->line_count);
    for (uint32_t i = 0; i < method->line_count; i++) {
        buffer_append_varint(out, method->lines[i].start);
        lines_append_position(out, method, method_position(method, method->lines[i].start));
    }
}

void code_writer_add_table(struct code_writer *writer, const jmethodID *ids, size_t count, uint64_t date) {
    size_t offset = record_begin(&writer->notes, SIDECAR_METHODS, date);
    for (size_t i = 0; i < count; i++) {
        struct method *method = method_cache_get(writer->methods, ids[i]);
        if (method && method->version)
            append_table_entry(writer, method);
    }
    record_end(&writer->notes, offset, 0);
    write_notes(writer);
}

void code_writer_begin_replay(struct code_writer *writer) {
    writer->has_missed_code = false;
}

void code_writer_end_replay(struct code_writer *writer) {
    if (writer->is_stopped)
        return;
    bool is_written = write_notes(writer);
    if (is_written && !writer->has_missed_code)
        agent_files_end_gap(writer->files);
}
