/* A thread that is renamed for each task mostly takes the same few names, so each is spelled once in a record. */
#include "format/renames.h"

#include "format/sidecar.h"

enum { NAME_UNKNOWN, NAME_FOLLOWS, NAME_AT_OFFSET };

void renames_writer_deinit(struct renames_writer *writer) {
    buffer_deinit(&writer->record);
    map_deinit(&writer->names);
}

static void append_name(struct renames_writer *writer, const char *name) {
    struct buffer *out = &writer->record;
    uint64_t hash = hash_text(0, name);
    uint64_t known = map_get(&writer->names, hash).number;
    if (known && !out->failed && !strcmp((const char *)out->data + known, name)) {
        buffer_append_varint(out, NAME_AT_OFFSET + known - sizeof(struct jitdump_prefix));
        return;
    }
    buffer_append_varint(out, NAME_FOLLOWS);
    union map_value *place = map_insert(&writer->names, hash);
    if (place)
        place->number = out->size;
    buffer_append_string(out, name);
}

void renames_writer_add(struct renames_writer *writer, const struct rename *rename) {
    struct buffer *out = &writer->record;
    if (!out->size) {
        record_begin(out, SIDECAR_RENAMES, rename->time);
        writer->last_time = rename->time;
    }
    uint64_t delay = rename->time > writer->last_time ? rename->time - writer->last_time : 0;
    writer->last_time += delay;
    buffer_append_varint(out, delay);
    buffer_append_varint(out, (uint64_t)rename->tid << 1 | rename->is_by_itself);
    if (rename->name)
        append_name(writer, rename->name);
    else
        buffer_append_varint(out, NAME_UNKNOWN);
    record_end(out, 0, 0);
}

static const char *read_name(struct renames_reader *reader) {
    uint64_t form = cursor_varint(&reader->rest);
    if (form == NAME_UNKNOWN)
        return NULL;
    if (form == NAME_FOLLOWS)
        return cursor_string(&reader->rest);
    struct cursor earlier = {reader->payload.at, reader->rest.at, false};
    cursor_take(&earlier, form - NAME_AT_OFFSET);
    const char *name = cursor_string(&earlier);
    if (earlier.overrun)
        cursor_fail(&reader->rest);
    return name;
}

bool renames_reader_next(struct renames_reader *reader, struct rename *rename) {
    if (!cursor_left(&reader->rest))
        return false;
    reader->time += cursor_varint(&reader->rest);
    uint64_t thread = cursor_varint(&reader->rest);
    *rename = (struct rename){.time = reader->time, .tid = (uint32_t)(thread >> 1), .is_by_itself = thread & 1};
    rename->name = read_name(reader);
    return !reader->rest.overrun;
}
