/* Attributes and features are copied as bytes, so that the perf that made the recording can read the result. */
#include "format/perf_writer.h"

#include <sys/mman.h>

enum { FLUSH_SIZE = 1 << 18, LONGEST_NAME = 4000 };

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

static void pad(struct perf_writer *writer, size_t from) {
    buffer_append(&writer->pending, &(uint64_t){0}, -(writer->pending.size - from) % 8);
}

size_t perf_writer_begin(struct perf_writer *writer, uint32_t type, uint16_t misc) {
    if (writer->pending.size >= FLUSH_SIZE)
        flush(writer);
    size_t offset = writer->pending.size;
    buffer_append(&writer->pending, &(struct perf_event_header){type, misc, 0}, sizeof(struct perf_event_header));
    return offset;
}

void perf_writer_end(struct perf_writer *writer, size_t offset) {
    uint16_t size = (uint16_t)(writer->pending.size - offset);
    buffer_patch(&writer->pending, offset + offsetof(struct perf_event_header, size), &size, sizeof size);
}

/* These describe how the source's records were stored. */
static bool keeps_feature(const struct perf_writer *writer, unsigned feature) {
    return writer->source->has_feature[feature] && feature != PERF_FEATURE_COMPRESSED &&
           feature != PERF_FEATURE_DIR_FORMAT;
}

static void append_attr(struct perf_writer *writer, const struct perf_event *event) {
    size_t offset = writer->pending.size, size = cursor_left(&event->attr_bytes);
    append_cursor(writer, event->attr_bytes);
    struct perf_event_attr attr = event->attr;
    if (!(attr.sample_type & PERF_SAMPLE_STACK_USER))
        return;
    attr.sample_type &= ~(uint64_t)(PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_USER);
    attr.sample_regs_user = attr.sample_stack_user = attr.exclude_callchain_user = 0;
    buffer_patch(&writer->pending, offset, &attr, size < sizeof attr ? size : sizeof attr);
}

static void write_piped_feature(struct perf_writer *writer, unsigned feature) {
    struct cursor bytes = writer->source->features[feature];
    size_t size = cursor_left(&bytes);
    if (feature == PERF_FEATURE_BUILD_ID) {
        for (struct perf_event_header header; cursor_read(&bytes, &header, sizeof header);) {
            size_t offset = perf_writer_begin(writer, PERF_USER_BUILD_ID, header.misc);
            append_cursor(writer, cursor_split(&bytes, header.size - sizeof header));
            perf_writer_end(writer, offset);
        }
    } else if (feature == PERF_FEATURE_TRACING_DATA) {
        size_t offset = perf_writer_begin(writer, PERF_USER_TRACING_DATA, 0);
        buffer_append(&writer->pending, (uint32_t[]){(uint32_t)(size + -size % 8), 0}, 2 * sizeof(uint32_t));
        perf_writer_end(writer, offset);
        append_cursor(writer, bytes);
        pad(writer, offset);
    } else if (size < PERF_MAX_RECORD_SIZE - 24) {
        size_t offset = perf_writer_begin(writer, PERF_USER_FEATURE, 0);
        buffer_append(&writer->pending, &(uint64_t){feature}, sizeof(uint64_t));
        append_cursor(writer, bytes);
        pad(writer, offset);
        perf_writer_end(writer, offset);
    }
}

static void write_pipe_header(struct perf_writer *writer) {
    buffer_append(&writer->pending, (uint64_t[]){PERF_FILE_MAGIC, PERF_PIPE_HEADER_SIZE}, PERF_PIPE_HEADER_SIZE);
    vector_for_each (event, &writer->source->events) {
        size_t offset = perf_writer_begin(writer, PERF_USER_ATTRIBUTE, 0);
        append_attr(writer, event);
        append_cursor(writer, event->ids);
        perf_writer_end(writer, offset);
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
    (is_pipe ? write_pipe_header : write_file_header)(writer);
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
        section =
            (struct perf_file_section){section.offset + section.size, cursor_left(&writer->source->features[feature])};
        buffer_append(&writer->pending, &section, sizeof section);
    }
    for (unsigned feature = 0; feature < PERF_FEATURE_COUNT; feature++)
        if (keeps_feature(writer, feature))
            append_cursor(writer, writer->source->features[feature]);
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
    size_t offset = perf_writer_begin(writer, type, record->header.misc);
    append_cursor(writer, record->body);
    perf_writer_end(writer, offset);
    append_cursor(writer, record->trailing);
}

static void end_with_text(struct perf_writer *writer, size_t offset, const char *text, uint32_t pid, uint32_t tid,
                          uint64_t time) {
    buffer_append(&writer->pending, text, strnlen(text, LONGEST_NAME));
    buffer_append_byte(&writer->pending, 0);
    pad(writer, offset);
    perf_append_sample_id(&writer->pending, writer->source->events.items, pid, tid, time);
    perf_writer_end(writer, offset);
}

void perf_writer_add_mapping(struct perf_writer *writer, const struct perf_mapping *mapping, uint64_t time) {
    size_t offset =
        perf_writer_begin(writer, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_BUILD_ID);
    struct buffer *out = &writer->pending;
    buffer_append(out, (uint32_t[]){mapping->pid, mapping->pid}, 2 * sizeof(uint32_t));
    buffer_append(out, (uint64_t[]){mapping->start, mapping->size, mapping->file_offset}, 3 * sizeof(uint64_t));
    buffer_append(out, (uint8_t[]){mapping->build_id.size, 0, 0, 0}, 4);
    buffer_append(out, mapping->build_id.bytes, sizeof mapping->build_id.bytes);
    buffer_append(out, (uint32_t[]){PROT_READ | PROT_EXEC, MAP_PRIVATE}, 2 * sizeof(uint32_t));
    end_with_text(writer, offset, mapping->path, mapping->pid, mapping->pid, time);
}

void perf_writer_add_name(struct perf_writer *writer, const struct perf_task *task, uint64_t time) {
    size_t offset = perf_writer_begin(writer, PERF_RECORD_COMM, 0);
    buffer_append(&writer->pending, (uint32_t[]){task->pid, task->tid}, 2 * sizeof(uint32_t));
    end_with_text(writer, offset, task->name, task->pid, task->tid, time);
}
