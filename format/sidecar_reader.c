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
};

bool sidecar_reader_init(struct record_reader *reader, struct sidecar_state *state, const char *path,
                         struct cursor file, struct error *error) {
    return record_reader_init(reader, &sidecar_format, path, file, error) &&
           (cursor_read(&reader->header_extension, state, sizeof *state) ||
            error_set(error, "%s: offset 8: the header is too short", path));
}

enum record_status sidecar_next(struct record_reader *reader, struct sidecar_record *record, struct error *error) {
    enum record_status status = record_next(reader, &record->frame, error);
    if (status != RECORD_FOUND)
        return status;
    uint32_t id = record->frame.id;
    const struct sidecar_layout *layout = record->layout =
        id < ARRAY_LENGTH(layouts) && layouts[id].name ? &layouts[id] : NULL;
    record->rest = record->frame.payload;
    for (size_t i = 0; i < SIDECAR_MAX_NUMBERS; i++)
        record->numbers[i] = layout && layout->numbers[i] ? cursor_varint(&record->rest) : 0;
    for (size_t i = 0; i < SIDECAR_MAX_TEXTS; i++)
        record->texts[i] = layout && layout->texts[i] ? cursor_string(&record->rest) : "";
    if (record->rest.overrun)
        return record_damaged(reader, &record->frame, "the record is too short for its contents", error);
    return RECORD_FOUND;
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
        uint64_t method = cursor_varint(rest), line = cursor_varint(rest);
        if (!method && i >= scope->depth)
            cursor_fail(rest);
        else if (method)
            scope->frames[i].method = method;
        scope->frames[i].line = (uint32_t)(line >> 1);
        scope->frames[i].file = line & 1 ? cursor_varint(rest) + 1 : 0;
    }
    scope->start += distance;
    scope->kept = kept;
    scope->depth = kept + added;
    return !rest->overrun;
}
