/* Splits a file into records, without looking inside them. */
#include "format/records.h"

#include <inttypes.h>

bool record_reader_init(struct record_reader *reader, const struct record_format *format, const char *path,
                        struct cursor file, struct error *error) {
    *reader = (struct record_reader){.path = path, .file = file.at, .rest = file};
    struct jitdump_header *header = &reader->header;
    if (!cursor_left(&file))
        return error_set(error, "%s: offset 0: the file is empty", path);
    uint32_t magic = cursor_u32(&file);
    if (magic == __builtin_bswap32(format->magic))
        return error_set(error,
                         "%s: offset 0: written in the other byte order; read it on a machine like the one "
                         "that wrote it",
                         path);
    if (magic != format->magic)
        return error_set(error, "%s: offset 0: not a %s file (wrong magic number)", path, format->name);
    if (!cursor_read(&reader->rest, header, sizeof *header))
        return error_set(error, "%s: offset 0: the file ends inside its header", path);
    if (header->version > format->newest_version)
        return error_set(error, "%s: offset 4: %s version %" PRIu32 " is not supported; use a newer perf-jvm", path,
                         format->name, header->version);
    reader->header_extension = cursor_split(&reader->rest, (uint64_t)header->total_size - sizeof *header);
    if (reader->rest.overrun)
        return error_set(error, "%s: offset 8: impossible header size %" PRIu32, path, header->total_size);
    return true;
}

enum record_status record_next(struct record_reader *reader, struct record *record, struct error *error) {
    struct cursor rest = reader->rest;
    if (!cursor_left(&rest))
        return RECORD_END;
    struct jitdump_prefix prefix;
    record->offset = (uint64_t)(rest.at - reader->file);
    if (cursor_read(&rest, &prefix, sizeof prefix) && prefix.total_size < sizeof prefix) {
        bool is_trimmed = reader->header.reserved && record->offset == reader->header.total_size;
        const char *fault =
            is_trimmed
                ? "a recorder has taken its records; read that one's copy, or run \"perf-jvm attach\" for whole files"
                : "the record's size is smaller than its prefix";
        return record_damaged(reader, record, fault, error);
    }
    record->id = prefix.id;
    record->timestamp = prefix.timestamp;
    record->payload = cursor_split(&rest, (uint64_t)prefix.total_size - sizeof prefix);
    if (rest.overrun) {
        record_damaged(reader, record, "the file ends inside this record", error);
        return RECORD_CUT;
    }
    reader->rest = rest;
    return RECORD_FOUND;
}

enum record_status record_damaged(const struct record_reader *reader, const struct record *record, const char *fault,
                                  struct error *error) {
    error_format(error, 0, "%s: offset %" PRIu64 ": %s", reader->path, record->offset, fault);
    return RECORD_DAMAGED;
}
