/* Decodes jitdump records. */
#include "format/jitdump_reader.h"

/* The files say version 1, but the specification is headed "version 2", and some runtimes write that. */
const struct record_format jitdump_format = {"jitdump", JITDUMP_MAGIC, 2};

/* Each returns what is wrong with the record, or NULL. Running out of payload is checked by the caller. */
static const char *decode_load(struct cursor *payload, struct jitdump_record *record) {
    const struct jitdump_load *fields = &record->load.fields;
    cursor_read(payload, &record->load.fields, sizeof *fields);
    record->load.name = cursor_string(payload);
    if (payload->overrun)
        return NULL;
    if (fields->code_size > cursor_left(payload))
        return "the code is larger than its load record";
    if (fields->code_addr + fields->code_size < fields->code_addr)
        return "the code runs past the end of the address space";
    record->load.code = payload->end - fields->code_size;
    return NULL;
}

static const char *decode_move(struct cursor *payload, struct jitdump_record *record) {
    cursor_read(payload, &record->move, sizeof record->move);
    bool wraps = record->move.new_code_addr + record->move.code_size < record->move.new_code_addr;
    return wraps ? "the code runs past the end of the address space" : NULL;
}

static const char *decode_debug_info(struct cursor *payload, struct jitdump_record *record) {
    struct jitdump_debug_info fields;
    cursor_read(payload, &fields, sizeof fields);
    record->debug.code_addr = fields.code_addr;
    record->debug.rows = (struct jitdump_rows){*payload, fields.nr_entry, ""};
    return NULL;
}

static const char *decode_unwinding_info(struct cursor *payload, struct jitdump_record *record) {
    struct jitdump_unwinding_info *fields = &record->unwinding.fields;
    cursor_read(payload, fields, sizeof *fields);
    record->unwinding.data = cursor_take(payload, fields->unwinding_size);
    return fields->eh_frame_hdr_size > fields->unwinding_size ? "the unwinding header is larger than its data" : NULL;
}

static const char *(*const decoders[])(struct cursor *, struct jitdump_record *) = {
    [JIT_CODE_LOAD] = decode_load,
    [JIT_CODE_MOVE] = decode_move,
    [JIT_CODE_DEBUG_INFO] = decode_debug_info,
    [JIT_CODE_UNWINDING_INFO] = decode_unwinding_info,
};

enum record_status jitdump_next(struct record_reader *reader, struct jitdump_record *record, struct error *error) {
    enum record_status status = record_next(reader, &record->common, error);
    if (status != RECORD_FOUND || record->common.id > JIT_CODE_UNWINDING_INFO || !decoders[record->common.id])
        return status;
    struct cursor payload = record->common.payload;
    const char *fault = decoders[record->common.id](&payload, record);
    if (payload.overrun)
        fault = "the record is too short for its contents";
    return fault ? record_damaged(reader, &record->common, fault, error) : RECORD_FOUND;
}

bool jitdump_next_row(struct jitdump_rows *rows, struct jitdump_line *line) {
    if (!rows->left)
        return false;
    rows->left--;
    struct jitdump_debug_row row;
    cursor_read(&rows->bytes, &row, sizeof row);
    const char *file = cursor_string(&rows->bytes);
    if (file[0] != '\xff' || file[1])
        rows->file = file;
    *line = (struct jitdump_line){row.code_addr, row.line, rows->file};
    return !rows->bytes.overrun;
}
