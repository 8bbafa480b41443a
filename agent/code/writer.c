/* Builds and writes the records of code. */
#include "agent/code/writer.h"

#include <inttypes.h>
#include <stdio.h>

#include "agent/hotspot/eh_frame.h"
#include "agent/log.h"
#include "format/java_names.h"
#include "format/records.h"

enum { MOST_WAITING_BYTES = 4096 };

/* What goes with a piece of code, beside its bytes. */
struct description {
    struct buffer *symbol;
    const struct buffer *rows;
    struct definitions *definitions; /* NULL if it uses none */
};

static const struct buffer nothing = {0};

void code_writer_init(struct code_writer *writer, struct agent_files *files, const struct vm *vm) {
    *writer = (struct code_writer){.files = files};
    compiler_layout_init(&writer->compiler_layout, vm);
}

void code_writer_deinit(struct code_writer *writer) {
    perfmap_deinit(&writer->perfmap);
    buffer_deinit(&writer->records);
    buffer_deinit(&writer->notes);
    buffer_deinit(&writer->stub_name);
    buffer_deinit(&writer->compilers);
    buffer_deinit(&writer->rules);
}

void code_writer_warn(struct code_writer *writer, const struct error *error, const char *consequence) {
    if (!writer->has_warned)
        log_line("%s; %s", error->text, consequence);
    writer->has_warned = true;
}

static void warn_of_perfmap(struct code_writer *writer, const struct error *error, const char *consequence) {
    if (!writer->has_warned_of_perfmap)
        log_line("%s; %s", error->text, consequence);
    writer->has_warned_of_perfmap = true;
}

void code_writer_keep_perfmap(struct code_writer *writer) {
    if (writer->keeps_perfmap)
        return;
    struct error error;
    writer->keeps_perfmap = agent_files_open_perfmap(writer->files, &error);
    if (!writer->keeps_perfmap)
        warn_of_perfmap(writer, &error, "no perf map is kept");
}

bool code_writer_keep_rules(struct code_writer *writer, const struct vm *vm) {
    if (!writer->keeps_rules)
        writer->keeps_rules = blob_layout_init(&writer->blobs, vm);
    return writer->keeps_rules;
}

static void write_coarse_fact(const struct code_writer *writer) {
    char index[24];
    snprintf(index, sizeof index, "%" PRIu64, writer->coarse_through);
    agent_files_append_fact(writer->files, SIDECAR_FACT_COARSE_THROUGH, index);
}

void code_writer_note_coarse_code(struct code_writer *writer) {
    writer->coarse_through = writer->last_index;
    write_coarse_fact(writer);
}

static void note_failure(struct code_writer *writer, enum append_result result, const struct error *error) {
    uint64_t since = writer->first_date ? writer->first_date : agent_files_now(writer->files);
    agent_files_begin_gap(writer->files, result == APPEND_FAILED ? SIDECAR_WRITE_FAILED : SIDECAR_LIMIT, since);
    writer->failures++;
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

static void move_compilers_to_notes(struct code_writer *writer) {
    struct buffer *record = &writer->compilers;
    if (record->size && !record->failed) {
        record_end(record, 0, 0);
        buffer_append(&writer->notes, record->data, record->size);
    }
    buffer_clear(record);
}

/* Writes `notes` to the sidecar, after the definitions that they use, which may be NULL. */
static bool write_notes(struct code_writer *writer, struct definitions *definitions) {
    if (writer->notes.size || writer->compilers.size >= MOST_WAITING_BYTES)
        move_compilers_to_notes(writer);
    const struct buffer *defined = definitions ? definitions_pending(definitions) : &nothing;
    struct iovec parts[] = {{defined->data, defined->size}, {writer->notes.data, writer->notes.size}};
    bool is_written = true;
    if (defined->failed || writer->notes.failed) {
        code_writer_note_no_memory(writer);
        is_written = false;
    } else if (writer->notes.size) {
        is_written = write_parts(writer, AGENT_FILE_SIDECAR, parts, 2);
    }
    if (definitions)
        definitions_settle(definitions, is_written);
    /* A replay makes up for all else that is lost, but not for unloads. */
    if (is_written)
        writer->unloads_size = 0;
    writer->notes.size = writer->unloads_size;
    writer->notes.failed = false;
    writer->first_date = 0;
    return is_written;
}

static size_t size_of_tag(const struct code *code) {
    return code->reuses_address && !code->is_stub ? 2 * sizeof(uint32_t) : 0;
}

/* The one that it has, or is about to get. */
static uint64_t index_of(const struct code_writer *writer, const struct code *code) {
    return code->index ? code->index : writer->last_index + 1;
}

static void append_rules_record(struct code_writer *writer, const struct code *code) {
    struct buffer *out = &writer->notes;
    size_t offset = record_begin(out, SIDECAR_RULES, code->date);
    buffer_append_varint(out, index_of(writer, code));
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
    struct eh_frame_code described = {rules_own_processor, &writer->rules, size, room};
    eh_frame_append_record(&writer->records, &described, code->date);
}

/* Appends the code's rules to `notes`, and also to `records` if it is not yet in the dump. */
static void append_rules(struct code_writer *writer, const struct code *code, const char *symbol) {
    struct blob blob;
    if (!blob_find(&writer->blobs, code->start, &blob))
        return;
    buffer_clear(&writer->rules);
    struct rules_code scanned = {&writer->rules, (const uint8_t *)(uintptr_t)code->start, code->size,
                                 (uint32_t)blob.frame_size};
    rules_find(rules_own_processor, &scanned, code->is_stub ? symbol : NULL);
    if (writer->rules.failed || !writer->rules.size)
        return;
    append_rules_record(writer, code);
    if (!code_writer_has(writer, code))
        append_unwinding_record(writer, code, &blob);
}

/* Appends the load record to `records`, which may hold the code's unwinding record, and writes all of the code. */
static bool write_load(struct code_writer *writer, struct code *code, const struct description *description) {
    uint64_t index = index_of(writer, code);
    if (!code->index)
        writer->last_index = index;
    /* A perf built with libcrypto takes a hash of address and code for the build id, and would give identical code
     * at a reused address the earlier name from ~/.debug. So that code ends in 8 unique bytes, a NOP on x86-64.
     * They lie in the blob's own data or the next one's header, and are never run. */
    uint32_t tag[2] = {0x00841f0f, (uint32_t)(index + agent_files_start_time(writer->files))};
    size_t tag_size = size_of_tag(code);
    struct buffer *out = &writer->records;
    size_t offset = record_begin(out, JIT_CODE_LOAD, code->date);
    uint32_t pid = agent_files_pid(writer->files); /* also for the thread that compiled it, which is not known */
    struct jitdump_load load = {pid, pid, code->start, code->start, code->size + tag_size, index};
    buffer_append(out, &load, sizeof load);
    buffer_append_string(out, buffer_text(description->symbol));
    record_end(out, offset, load.code_size);
    /* The sidecar comes first, so that no reader finds code without its inlined frames. */
    if (!write_notes(writer, description->definitions))
        return false;
    const struct buffer *rows = description->rows;
    if (out->failed || rows->failed || description->symbol->failed) {
        code_writer_note_no_memory(writer);
        return false;
    }
    struct iovec parts[] = {{rows->data, rows->size},
                            {out->data, out->size},
                            {(void *)(uintptr_t)code->start, code->size},
                            {tag, tag_size}};
    if (!write_parts(writer, AGENT_FILE_DUMP, parts, tag_size ? 4 : 3))
        return false;
    code->index = index;
    code->edition = writer->edition;
    return true;
}

/* The dump does not depend on the map. A line that is missed is tried again in the next replay. */
static void write_perfmap_line(struct code_writer *writer, struct code *code, const char *symbol) {
    struct error error;
    enum append_result result = perfmap_add(&writer->perfmap, writer->files, code, symbol, &error);
    if (result == APPEND_WRITTEN)
        code->is_in_perfmap = true;
    else if (result == APPEND_LIMIT && error.system_code == EFBIG)
        note_failure(writer, result, &error); /* the size limits hold for the dump too */
    else if (result != APPEND_CLOSED)
        warn_of_perfmap(writer, &error, "the perf map lacks some code");
}

static bool lacks_rules(const struct code_writer *writer, const struct code *code) {
    return writer->keeps_rules && (!code->has_rules || !code_writer_has(writer, code));
}

static bool lacks_perfmap_line(const struct code_writer *writer, const struct code *code) {
    return writer->keeps_perfmap && !code->is_in_perfmap;
}

bool code_writer_lacks(const struct code_writer *writer, const struct code *code) {
    return !code_writer_has(writer, code) || lacks_perfmap_line(writer, code) || lacks_rules(writer, code);
}

/* Writes what is lacking of the code. True if it went into the dump. */
static bool write_code(struct code_writer *writer, struct code *code, const struct description *description) {
    const char *symbol = buffer_text(description->symbol);
    buffer_clear(&writer->records);
    bool is_new = !code_writer_has(writer, code);
    bool adds_rules = lacks_rules(writer, code);
    if (adds_rules)
        append_rules(writer, code, symbol);
    bool is_written = false;
    if (is_new)
        is_written = write_load(writer, code, description);
    else if (adds_rules)
        is_written = write_notes(writer, NULL);
    if (adds_rules)
        code->has_rules = is_written;
    if (lacks_perfmap_line(writer, code) && !writer->is_stopped)
        write_perfmap_line(writer, code, symbol);
    return is_new && is_written;
}

static void append_inlines_record(struct code_writer *writer, const struct code *code, const struct buffer *ranges) {
    struct buffer *out = &writer->notes;
    size_t offset = record_begin(out, SIDECAR_INLINES, code->date);
    buffer_append_varint(out, index_of(writer, code));
    buffer_append(out, ranges->data, ranges->size);
    record_end(out, offset, 0);
    out->failed |= ranges->failed;
}

static void append_compiler(struct code_writer *writer, const struct code *code) {
    struct buffer *record = &writer->compilers;
    if (!record->size)
        record_begin(record, SIDECAR_COMPILERS, 0);
    buffer_append_varint(record, index_of(writer, code));
    buffer_append_varint(record, compiler_layout_read(&writer->compiler_layout, code->start));
}

bool code_writer_add_method(struct code_writer *writer, struct code *code, struct describer *answer) {
    struct buffer *rows = &answer->lines.rows;
    const struct buffer *inlines = &answer->lines.inlines;
    if (rows->size)
        buffer_patch(rows, offsetof(struct jitdump_prefix, timestamp), &code->date, sizeof code->date);
    bool is_new = !code_writer_has(writer, code);
    if (is_new && (inlines->size || inlines->failed))
        append_inlines_record(writer, code, inlines);
    if (is_new)
        append_compiler(writer, code);
    return write_code(writer, code, &(struct description){&answer->symbol, rows, &answer->definitions});
}

void code_writer_add_stub(struct code_writer *writer, struct code *code, const char *name) {
    buffer_clear(&writer->stub_name);
    java_append_name(&writer->stub_name, name);
    write_code(writer, code, &(struct description){&writer->stub_name, &nothing, NULL});
}

static void note_date(struct code_writer *writer, uint64_t date) {
    if (!writer->first_date || date < writer->first_date)
        writer->first_date = date;
}

/* Unloads come in bursts, and matter only once other code arrives, so they go out with the next code. */
void code_writer_add_unload(struct code_writer *writer, const struct code *code, uint64_t date) {
    if (!code->index || writer->is_stopped)
        return;
    size_t offset = record_begin(&writer->notes, SIDECAR_UNLOAD, date);
    buffer_append_varint(&writer->notes, code->index);
    record_end(&writer->notes, offset, 0);
    note_date(writer, date);
    if (!writer->notes.failed)
        writer->unloads_size = writer->notes.size;
    if (writer->notes.size >= MOST_WAITING_BYTES && !writer->has_missed_code)
        write_notes(writer, NULL);
}

void code_writer_add_class(struct code_writer *writer, struct class_records *records) {
    buffer_append(&writer->notes, records->vacated.data, records->vacated.size);
    buffer_append(&writer->notes, records->entries.data, records->entries.size);
    writer->notes.failed |= records->vacated.failed || records->entries.failed;
    note_date(writer, records->first_date);
    if (!write_notes(writer, &records->definitions))
        writer->has_missed_methods = true;
}

void code_writer_flush(struct code_writer *writer) {
    if (writer->is_stopped || writer->has_missed_code)
        return;
    move_compilers_to_notes(writer);
    write_notes(writer, NULL);
}

bool code_writer_renew(struct code_writer *writer) {
    if (writer->is_stopped || !agent_files_renew(writer->files))
        return false;
    writer->edition++;
    if (writer->coarse_through)
        write_coarse_fact(writer);
    return true;
}

bool code_writer_claim_methods(struct code_writer *writer) {
    bool was_wanted = writer->wants_methods;
    writer->wants_methods = false;
    return was_wanted;
}

/* The methods that were missed may have taken any other's addresses. */
static void append_end_of_methods(struct code_writer *writer) {
    size_t offset = record_begin(&writer->notes, SIDECAR_VACATED, agent_files_now(writer->files));
    buffer_append_varint(&writer->notes, 0);
    buffer_append_varint(&writer->notes, UINT64_MAX);
    record_end(&writer->notes, offset, 0);
}

uint64_t code_writer_begin_replay(struct code_writer *writer) {
    writer->has_missed_code = false;
    return writer->failures;
}

void code_writer_end_replay(struct code_writer *writer, uint64_t beginning) {
    if (writer->is_stopped)
        return;
    move_compilers_to_notes(writer);
    if (writer->has_missed_methods && writer->failures == beginning)
        append_end_of_methods(writer);
    write_notes(writer, NULL);
    if (writer->failures != beginning)
        return;
    agent_files_end_gap(writer->files);
    writer->wants_methods |= writer->has_missed_methods;
    writer->has_missed_methods = false;
}
