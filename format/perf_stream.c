/* All the compressed records of a file are one zstd stream, and a record can straddle two of them. */
#include "format/perf_stream.h"

#include "base/memory.h"

enum {
    UNPACKED_CAPACITY = 1 << 18,
    COMPRESSED_2_HEADER = sizeof(struct perf_event_header) + sizeof(uint64_t),
};

void perf_stream_init(struct perf_stream *stream, const char *path, const uint8_t *file, struct cursor records) {
    *stream = (struct perf_stream){.path = path, .file = file, .rest = records};
}

void perf_stream_deinit(struct perf_stream *stream) {
    ZSTD_freeDStream(stream->zstd);
    buffer_deinit(&stream->unpacked);
}

/* Whether perf has filled in a compressed record's data size. It then derives the header's from that, in 16 bits. */
static bool is_data_size_stated(const struct perf_event_header *header, uint64_t data_size) {
    uint64_t padded = (COMPRESSED_2_HEADER + data_size + 7) & ~(uint64_t)7;
    return data_size <= UINT32_MAX && (uint16_t)padded == header->size;
}

/* perf 6.16 packs what it takes from a buffer into full records and a last one, and then gives the first of them the
 * sizes of them all. So from 64 KB on, that record's size has wrapped, there is no padding, and the records after it
 * state no data size. */
static void mend_compressed_size(struct perf_event_header *header, struct cursor body) {
    uint64_t data_size = cursor_u64(&body);
    uint64_t size = COMPRESSED_2_HEADER + data_size;
    if (size > PERF_MAX_RECORD_SIZE && is_data_size_stated(header, data_size))
        header->size = size < UINT16_MAX ? (uint16_t)size : UINT16_MAX;
}

static enum record_status split_record(struct cursor *bytes, struct perf_record *record) {
    struct cursor rest = *bytes;
    if (!cursor_left(&rest))
        return RECORD_END;
    if (!cursor_read(&rest, &record->header, sizeof record->header))
        return RECORD_CUT;
    if (record->header.type == PERF_USER_COMPRESSED_2) {
        if (cursor_left(&rest) < sizeof(uint64_t))
            return RECORD_CUT;
        mend_compressed_size(&record->header, rest);
    }
    if (record->header.size < sizeof record->header)
        return RECORD_DAMAGED;
    struct cursor body = record->body = cursor_split(&rest, record->header.size - sizeof record->header);
    uint32_t type = record->header.type;
    record->trailing = cursor_split(&rest, type == PERF_USER_TRACING_DATA ? cursor_u32(&body)
                                           : type == PERF_USER_AUXTRACE   ? cursor_u64(&body)
                                                                          : 0);
    if (rest.overrun)
        return RECORD_CUT;
    *bytes = rest;
    return RECORD_FOUND;
}

static bool unpack_more(struct perf_stream *stream) {
    struct buffer *unpacked = &stream->unpacked;
    unpacked->size -= stream->unpacked_used;
    memmove(unpacked->data, unpacked->data + stream->unpacked_used, unpacked->size);
    stream->unpacked_used = 0;
    ZSTD_outBuffer out = {unpacked->data, UNPACKED_CAPACITY, unpacked->size};
    if (out.pos == out.size || ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &stream->packed)))
        return false;
    unpacked->size = out.pos;
    stream->zstd_may_hold_more = out.pos == out.size;
    return true;
}

/* RECORD_END or RECORD_CUT if more must come from the file. */
static enum record_status next_unpacked(struct perf_stream *stream, struct perf_record *record) {
    for (;;) {
        const uint8_t *start = stream->unpacked.data;
        struct cursor rest = {start + stream->unpacked_used, start + stream->unpacked.size, false};
        enum record_status status = split_record(&rest, record);
        stream->unpacked_used = (size_t)(rest.at - start);
        bool has_input = stream->packed.pos < stream->packed.size || stream->zstd_may_hold_more;
        if (status == RECORD_FOUND || status == RECORD_DAMAGED || !has_input)
            return status;
        if (!unpack_more(stream))
            return RECORD_DAMAGED;
    }
}

static void feed(struct perf_stream *stream, const struct perf_record *record) {
    if (!stream->zstd) {
        stream->zstd = must(ZSTD_createDStream());
        must_succeed(buffer_reserve(&stream->unpacked, UNPACKED_CAPACITY));
    }
    struct cursor body = record->body;
    if (record->header.type == PERF_USER_COMPRESSED_2) {
        uint64_t data_size = cursor_u64(&body);
        if (is_data_size_stated(&record->header, data_size))
            body = cursor_split(&body, data_size);
    }
    stream->packed = (ZSTD_inBuffer){body.at, cursor_left(&body), 0};
}

enum record_status perf_stream_next(struct perf_stream *stream, struct perf_record *record, struct error *error) {
    enum record_status status;
    for (;;) {
        enum record_status unpacked = status = stream->zstd ? next_unpacked(stream, record) : RECORD_END;
        if (status == RECORD_FOUND || status == RECORD_DAMAGED)
            break;
        status = split_record(&stream->rest, record);
        if (status == RECORD_END)
            status = unpacked;
        if (status != RECORD_FOUND ||
            (record->header.type != PERF_USER_COMPRESSED && record->header.type != PERF_USER_COMPRESSED_2))
            break;
        feed(stream, record);
    }
    if (status == RECORD_CUT || status == RECORD_DAMAGED)
        error_format(error, 0, "%s: offset %td: %s", stream->path, stream->rest.at - stream->file,
                     status == RECORD_CUT ? "the file ends inside a record" : "the records are damaged");
    return status;
}
