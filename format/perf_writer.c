/* Attributes and features are copied as bytes, so that the perf that made the recording can read the result. */
#include "format/perf_writer.h"

enum { FLUSH_SIZE = 1 << 18 };

static void flush(struct perf_writer *writer) {
    must_succeed(!writer->pending.failed);
    if (writer->pending.size)
        fwrite(writer->pending.data, 1, writer->pending.size, writer->out);
    writer->header.data.size += writer->pending.size;
    buffer_clear(&writer->pending);
}

static void append_cursor(struct perf_writer *writer, struct cursor bytes) {
    buffer_append(&writer->pending, bytes.at, cursor_left(&bytes));
}

struct buffer *perf_writer_next(struct perf_writer *writer) {
    if (writer->pending.size >= FLUSH_SIZE)
        flush(writer);
    return &writer->pending;
}

static bool describes_storage(unsigned feature) {
    return feature == PERF_FEATURE_COMPRESSED || feature == PERF_FEATURE_DIR_FORMAT || feature == PERF_FEATURE_SPOOL;
}

static bool keeps_feature(const struct perf_writer *writer, unsigned feature) {
    return writer->features[feature].at;
}

void perf_writer_set_feature(struct perf_writer *writer, enum perf_feature feature, struct cursor bytes) {
    writer->features[feature] = bytes;
}

static void drop_user_state(struct perf_event_attr *attr) {
    if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
        attr->sample_stack_user = PERF_STACK_OF_LINK_REGISTER;
    attr->sample_type &= ~(uint64_t)(PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_USER);
    attr->sample_regs_user = 0;
    attr->exclude_callchain_user = 0;
}

static void append_attr(struct perf_writer *writer, const struct perf_event *event) {
    size_t offset = writer->pending.size, size = cursor_left(&event->attr_bytes);
    append_cursor(writer, event->attr_bytes);
    struct perf_event_attr attr = event->attr;
    if (perf_event_loses_user_state(event))
        drop_user_state(&attr);
    buffer_patch(&writer->pending, offset, &attr, size < sizeof attr ? size : sizeof attr);
}

/* samply takes the attributes from the events' descriptions, so they must be the same there. */
static void append_feature(struct perf_writer *writer, unsigned feature) {
    struct cursor bytes = writer->features[feature];
    size_t start = writer->pending.size;
    append_cursor(writer, bytes);
    if (feature != PERF_FEATURE_EVENT_DESC)
        return;
    const uint8_t *first = bytes.at;
    uint32_t count = cursor_u32(&bytes);
    uint32_t attr_size = cursor_u32(&bytes);
    for (size_t i = 0; i < count && i < writer->source->events.count; i++) {
        struct cursor stored = cursor_split(&bytes, attr_size);
        uint32_t id_count = cursor_u32(&bytes);
        cursor_take(&bytes, cursor_u32(&bytes));
        cursor_take_array(&bytes, id_count, sizeof(uint64_t));
        if (bytes.overrun)
            return;
        if (!perf_event_loses_user_state(&writer->source->events.items[i]))
            continue;
        struct perf_event_attr attr = {0};
        size_t size = attr_size < sizeof attr ? attr_size : sizeof attr;
        memcpy(&attr, stored.at, size);
        drop_user_state(&attr);
        buffer_patch(&writer->pending, start + (size_t)(stored.at - first), &attr, size);
    }
}

static void write_piped_feature(struct perf_writer *writer, unsigned feature) {
    struct cursor bytes = writer->features[feature];
    size_t size = cursor_left(&bytes);
    if (feature == PERF_FEATURE_BUILD_ID) {
        for (struct perf_event_header header; cursor_read(&bytes, &header, sizeof header);) {
            size_t offset = perf_encode_begin(&writer->pending, PERF_USER_BUILD_ID, header.misc);
            append_cursor(writer, cursor_split(&bytes, header.size - sizeof header));
            perf_encode_end(&writer->pending, offset);
        }
    } else if (feature == PERF_FEATURE_TRACING_DATA) {
        size_t offset = perf_encode_begin(&writer->pending, PERF_USER_TRACING_DATA, 0);
        buffer_append(&writer->pending, (uint32_t[]){(uint32_t)(size + -size % 8), 0}, 2 * sizeof(uint32_t));
        perf_encode_end(&writer->pending, offset);
        append_cursor(writer, bytes);
        perf_encode_pad(&writer->pending, offset);
    } else if (size < PERF_MAX_RECORD_SIZE - 24) {
        size_t offset = perf_encode_begin(&writer->pending, PERF_USER_FEATURE, 0);
        buffer_append(&writer->pending, &(uint64_t){feature}, sizeof(uint64_t));
        append_feature(writer, feature);
        perf_encode_pad(&writer->pending, offset);
        perf_encode_end(&writer->pending, offset);
    }
}

static void write_pipe_header(struct perf_writer *writer) {
    buffer_append(&writer->pending, (uint64_t[]){PERF_FILE_MAGIC, PERF_PIPE_HEADER_SIZE}, PERF_PIPE_HEADER_SIZE);
    vector_for_each (event, &writer->source->events) {
        size_t offset = perf_encode_begin(&writer->pending, PERF_USER_ATTRIBUTE, 0);
        append_attr(writer, event);
        append_cursor(writer, event->ids);
        perf_encode_end(&writer->pending, offset);
    }
    for (unsigned feature = 0; feature < PERF_FEATURE_COUNT; feature++)
        if (keeps_feature(writer, feature))
            write_piped_feature(writer, feature);
}

static void write_file_header(struct perf_writer *writer) {
    const struct perf_file *source = writer->source;
    struct perf_file_header *header = &writer->header;
    *header = (struct perf_file_header){.magic = PERF_FILE_MAGIC, .size = sizeof *header};
    buffer_append(&writer->pending, header, sizeof *header);
    vector_for_each (event, &source->events) {
        append_cursor(writer, event->ids);
    }
    header->attribute_size = cursor_left(&source->events.items[0].attr_bytes) + sizeof(struct perf_file_section);
    header->attributes =
        (struct perf_file_section){writer->pending.size, source->events.count * header->attribute_size};
    struct perf_file_section ids = {sizeof *header, 0};
    vector_for_each (event, &source->events) {
        ids = (struct perf_file_section){ids.offset + ids.size, cursor_left(&event->ids)};
        append_attr(writer, event);
        buffer_append(&writer->pending, &ids, sizeof ids);
    }
    flush(writer);
    header->data = (struct perf_file_section){header->data.size, 0};
}

void perf_writer_init(struct perf_writer *writer, FILE *out, bool is_pipe, const struct perf_file *source) {
    *writer = (struct perf_writer){.out = out, .source = source, .is_pipe = is_pipe};
    for (unsigned feature = 0; feature < PERF_FEATURE_COUNT; feature++)
        if (source->has_feature[feature] && !describes_storage(feature))
            writer->features[feature] = source->features[feature];
    if (is_pipe)
        write_pipe_header(writer);
    else
        write_file_header(writer);
}

static void write_features(struct perf_writer *writer) {
    struct perf_file_header header = writer->header;
    struct perf_file_section section = {header.data.offset + header.data.size, 0};
    for (unsigned feature = 0; feature < PERF_FEATURE_COUNT; feature++)
        section.offset += keeps_feature(writer, feature) ? sizeof section : 0;
    for (unsigned feature = 0; feature < PERF_FEATURE_COUNT; feature++) {
        if (!keeps_feature(writer, feature))
            continue;
        header.features[feature / 64] |= 1ULL << feature % 64;
        section = (struct perf_file_section){section.offset + section.size, cursor_left(&writer->features[feature])};
        buffer_append(&writer->pending, &section, sizeof section);
    }
    for (unsigned feature = 0; feature < PERF_FEATURE_COUNT; feature++)
        if (keeps_feature(writer, feature))
            append_feature(writer, feature);
    flush(writer);
    if (!fseek(writer->out, 0, SEEK_SET))
        fwrite(&header, sizeof header, 1, writer->out);
}

void perf_writer_finish(struct perf_writer *writer) {
    flush(writer);
    if (!writer->is_pipe)
        write_features(writer);
    buffer_deinit(&writer->pending);
}

void perf_writer_copy(struct perf_writer *writer, const struct perf_record *record) {
    uint32_t type = record->header.type;
    bool is_header = type == PERF_USER_ATTRIBUTE || type == PERF_USER_FEATURE || type == PERF_USER_TRACING_DATA ||
                     type == PERF_USER_BUILD_ID;
    /* A round promises that no earlier record follows, which does not hold for parts written one after another. */
    if (is_header || (type == PERF_USER_FINISHED_ROUND && writer->source->parts.count > 1))
        return;
    perf_encode_copy(perf_writer_next(writer), record);
}
