/* Decodes sidecar records. */
#include "format/sidecar_reader.h"

#include "base/cleanup.h"

const struct record_format sidecar_format = {"sidecar", SIDECAR_MAGIC, SIDECAR_VERSION};

static const struct sidecar_layout layouts[] = {
    [SIDECAR_FACT] = {"fact", {0}, {"name", "value"}},
    [SIDECAR_CLASS] = {"class", {"number"}, {"signature", "file"}},
    [SIDECAR_METHOD] = {"method", {"number", "class"}, {"name", "descriptor"}},
    [SIDECAR_INLINES] = {"inlines", {"index"}, {0}},
    [SIDECAR_UNLOAD] = {"unload", {"index"}, {0}},
    [SIDECAR_THREAD] = {"thread", {"tid"}, {"name"}},
    [SIDECAR_GAP] = {"gap", {"since"}, {0}},
    [SIDECAR_EVENT] = {"event", {"type", "tid"}, {"thread"}},
    [SIDECAR_RULES] = {"frames", {"index"}, {0}},
    [SIDECAR_METHODS] = {"methods", {0}, {0}},
    [SIDECAR_VACATED] = {"vacated", {0}, {0}},
    [SIDECAR_COMPILERS] = {"compilers", {0}, {0}},
    [SIDECAR_RENAMES] = {"renames", {0}, {0}},
    [SIDECAR_NAMES_END] = {"names-end", {0}, {0}},
    [SIDECAR_PAUSES] = {"pauses", {0}, {0}},
    [SIDECAR_SAMPLING] = {"sampling", {"wall", "alloc", "extras", "lacks"}, {0}},
    [SIDECAR_STACKS] = {"stacks", {"first"}, {0}},
    [SIDECAR_TICK] = {"tick", {"first"}, {0}},
    [SIDECAR_HOLDERS] = {"holders", {0}, {0}},
    [SIDECAR_ALLOCATIONS] = {"allocations", {0}, {0}},
    [SIDECAR_SURVIVORS] = {"survivors", {0}, {0}},
    [SIDECAR_NOTICE] = {"notice", {"kind", "value"}, {0}},
};

bool sidecar_reader_init(struct record_reader *reader, struct sidecar_state *state, const char *path,
                         struct cursor file, struct error *error) {
    return record_reader_init(reader, &sidecar_format, path, file, error) &&
           (cursor_read(&reader->header_extension, state, sizeof *state) ||
            error_set(error, "%s: offset 8: the header is too short", path));
}

enum record_status sidecar_next(struct record_reader *reader, struct sidecar_record *record, struct error *error) {
    enum record_status status = record_next(reader, &record->common, error);
    if (status != RECORD_FOUND)
        return status;
    uint32_t id = record->common.id;
    const struct sidecar_layout *layout = record->layout =
        id < ARRAY_LENGTH(layouts) && layouts[id].name ? &layouts[id] : NULL;
    record->rest = record->common.payload;
    for (size_t i = 0; i < SIDECAR_MAX_NUMBERS; i++)
        record->numbers[i] = layout && layout->numbers[i] ? cursor_varint(&record->rest) : 0;
    for (size_t i = 0; i < SIDECAR_MAX_TEXTS; i++)
        record->texts[i] = layout && layout->texts[i] ? cursor_string(&record->rest) : "";
    if (record->rest.overrun)
        return record_damaged(reader, &record->common, "the record is too short for its contents", error);
    return RECORD_FOUND;
}

static void read_position(struct cursor *rest, struct sidecar_frame *frame) {
    uint64_t line = cursor_varint(rest);
    frame->line = (uint32_t)(line >> 1);
    frame->file = line & 1 ? cursor_varint(rest) + 1 : 0;
}

bool sidecar_next_scope(struct sidecar_scope *scope) {
    struct cursor *rest = &scope->rest;
    if (!cursor_left(rest))
        return false;
    uint64_t distance = cursor_varint(rest), kept = cursor_varint(rest), added = cursor_varint(rest);
    if (distance > UINT32_MAX || kept > scope->depth || added > SIDECAR_MAX_INLINE_DEPTH - kept || kept + added == 0) {
        cursor_fail(rest);
        return false;
    }
    for (size_t i = kept; i < kept + added; i++) {
        uint64_t method = cursor_varint(rest);
        if (!method && i >= scope->depth)
            cursor_fail(rest);
        else if (method)
            scope->frames[i].method = method;
        read_position(rest, &scope->frames[i]);
    }
    scope->start += distance;
    scope->kept = kept;
    scope->depth = kept + added;
    return !rest->overrun;
}

bool sidecar_next_line(struct cursor *lines, uint64_t *start, struct sidecar_frame *frame) {
    *start = cursor_varint(lines);
    read_position(lines, frame);
    return !lines->overrun;
}

bool sidecar_next_method(struct cursor *rest, struct sidecar_method *method) {
    if (!cursor_left(rest))
        return false;
    uint64_t *const fields[] = {&method->number, &method->address, &method->bytecodes, &method->size};
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
        *fields[i] = cursor_varint(rest);
    uint64_t count = cursor_varint(rest), start;
    method->lines = *rest;
    while (count-- && sidecar_next_line(rest, &start, &(struct sidecar_frame){0}))
        continue;
    method->lines.end = rest->at;
    return !rest->overrun && method->size < UINT16_MAX + 1;
}

bool sidecar_next_stack(struct cursor *rest, uint64_t number, uint64_t *shorter, struct sidecar_frame *frame) {
    if (!cursor_left(rest))
        return false;
    uint64_t distance = cursor_varint(rest);
    if (!distance || distance > number)
        cursor_fail(rest);
    *shorter = number - distance;
    frame->method = cursor_varint(rest);
    read_position(rest, frame);
    return !rest->overrun;
}

bool sidecar_next_compiler(struct cursor *rest, uint64_t *index, enum compiler *compiler) {
    if (!cursor_left(rest))
        return false;
    *index = cursor_varint(rest);
    *compiler = compiler_of_number(cursor_varint(rest));
    return !rest->overrun;
}

enum sidecar_rule sidecar_rule_at(struct cursor rows, uint64_t offset, uint32_t *size) {
    uint64_t rule = SIDECAR_RULE_UNKNOWN;
    *size = 0;
    while (cursor_left(&rows) && cursor_varint(&rows) <= offset) {
        rule = cursor_varint(&rows);
        *size = (uint32_t)cursor_varint(&rows);
    }
    return rows.overrun || rule > UINT8_MAX ? SIDECAR_RULE_UNKNOWN : (enum sidecar_rule)rule;
}
