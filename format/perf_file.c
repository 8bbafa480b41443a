/* Opens a recording. A pipe's opening records are turned into the events and features that a file's header has. */
#include "format/perf_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"

static struct cursor section_of(struct cursor whole, struct perf_file_section section) {
    cursor_take(&whole, section.offset);
    return cursor_split(&whole, section.size);
}

static bool add_event(struct perf_file *file, struct cursor attr_bytes, struct cursor ids) {
    struct perf_event event = {.attr_bytes = attr_bytes, .ids = ids};
    size_t size = cursor_left(&attr_bytes);
    if (attr_bytes.overrun || ids.overrun || size < PERF_ATTR_SIZE_VER0 || file->events.count == PERF_MAX_EVENTS)
        return false;
    memcpy(&event.attr, attr_bytes.at, size < sizeof event.attr ? size : sizeof event.attr);
    while (cursor_left(&ids) >= sizeof(uint64_t)) {
        /* An id that comes twice would also let a small file take a long time. */
        union map_value *index = must_insert(&file->events_by_id, cursor_u64(&ids));
        if (index->number)
            return false;
        index->number = file->events.count + 1;
    }
    vector_push(&file->events, event);
    return true;
}

static void set_feature(struct perf_file *file, uint64_t feature, struct cursor bytes) {
    if (feature < PERF_FEATURE_COUNT) {
        file->has_feature[feature] = true;
        file->features[feature] = bytes;
    }
}

static void read_features(struct perf_file *file, const struct perf_file_header *header, struct cursor whole) {
    struct cursor table = whole;
    cursor_take(&table, header->data.offset + header->data.size);
    for (unsigned feature = 0; feature < PERF_FEATURE_COUNT; feature++) {
        if (!(header->features[feature / 64] >> feature % 64 & 1))
            continue;
        struct perf_file_section section;
        bool is_listed = cursor_read(&table, &section, sizeof section);
        struct cursor bytes = section_of(whole, section);
        if (is_listed && !bytes.overrun)
            set_feature(file, feature, bytes);
        else
            file->is_unfinished = true;
    }
}

static bool read_file_header(struct perf_file *file, struct perf_part *part, struct cursor whole, struct error *error) {
    struct perf_file_header header;
    if (!cursor_read(&(struct cursor){whole.at, whole.end, false}, &header, sizeof header))
        return error_set(error, "%s ends inside its header", part->path);
    if (header.size < sizeof header)
        return error_set(error, "%s has a version of the perf.data format that is not supported", part->path);
    struct cursor attributes = section_of(whole, header.attributes);
    while (cursor_left(&attributes)) {
        struct cursor attr_bytes = cursor_split(&attributes, header.attribute_size - sizeof(struct perf_file_section));
        struct perf_file_section ids;
        if (!cursor_read(&attributes, &ids, sizeof ids) || !add_event(file, attr_bytes, section_of(whole, ids)))
            return error_set(error, "%s: its events are damaged, or more than %d", part->path, PERF_MAX_EVENTS);
    }
    part->records = section_of(whole, header.data);
    /* perf fills in the size when it ends, so after a kill that is 0. */
    file->is_unfinished = !header.data.size || part->records.overrun;
    if (file->is_unfinished) {
        part->records = whole;
        cursor_take(&part->records, header.data.offset);
        part->records.overrun = false;
    } else {
        read_features(file, &header, whole);
    }
    return true;
}

static bool read_piped_record(struct perf_file *file, struct perf_record *record) {
    struct cursor *body = &record->body, peek = *body;
    switch (record->header.type) {
    case PERF_USER_ATTRIBUTE: {
        cursor_u32(&peek);
        struct cursor attr_bytes = cursor_split(body, cursor_u32(&peek));
        return add_event(file, attr_bytes, *body);
    }
    case PERF_USER_FEATURE: {
        uint64_t feature = cursor_u64(body);
        if (cursor_left(body)) /* an empty one ends the list */
            set_feature(file, feature, *body);
        return true;
    }
    case PERF_USER_TRACING_DATA:
        set_feature(file, PERF_FEATURE_TRACING_DATA, record->trailing);
        return true;
    case PERF_USER_BUILD_ID:
        buffer_append(&file->piped_build_ids, body->at - sizeof record->header, record->header.size);
        set_feature(file, PERF_FEATURE_BUILD_ID, cursor_over(file->piped_build_ids.data, file->piped_build_ids.size));
        return true;
    default:
        return true;
    }
}

static bool read_pipe_header(struct perf_file *file, struct perf_part *part, struct cursor whole, struct error *error) {
    part->records = whole;
    cursor_take(&part->records, PERF_PIPE_HEADER_SIZE);
    AUTO(perf_stream) struct perf_stream stream;
    perf_stream_init(&stream, part->path, part->start, part->records);
    struct perf_record record;
    struct error ignored; /* the reader comes to the same fault */
    while (perf_stream_next(&stream, &record, &ignored) == RECORD_FOUND && !stream.zstd &&
           record.header.type != PERF_RECORD_SAMPLE)
        if (!read_piped_record(file, &record))
            return error_set(error, "%s: its events are damaged, or more than %d", part->path, PERF_MAX_EVENTS);
    return true;
}

static void name_events(struct perf_file *file) {
    struct cursor names = file->features[PERF_FEATURE_EVENT_DESC];
    uint32_t count = file->has_feature[PERF_FEATURE_EVENT_DESC] ? cursor_u32(&names) : 0;
    uint32_t attr_size = count ? cursor_u32(&names) : 0;
    vector_for_each (event, &file->events) {
        const char *name = "";
        if (count == file->events.count) {
            cursor_take(&names, attr_size);
            uint32_t id_count = cursor_u32(&names);
            struct cursor text = cursor_split(&names, cursor_u32(&names));
            name = cursor_string(&text);
            cursor_take_array(&names, id_count, sizeof(uint64_t));
        }
        AUTO(buffer) struct buffer clean = {0};
        text_append_clean(&clean, name, strlen(name));
        if (!*name && perf_event_is_clock(event))
            buffer_append_text(&clean, event->attr.config ? "task-clock" : "cpu-clock");
        else if (!*name)
            buffer_printf(&clean, "event-%td", event - file->events.items + 1);
        event->name = must(strdup(buffer_text(&clean)));
        event->is_off_cpu = !strcmp(name, "offcpu-time") && event->attr.sample_type & PERF_SAMPLE_RAW;
    }
}

static bool read_header(struct perf_file *file, struct cursor whole, struct error *error) {
    struct perf_part *part = &file->parts.items[0];
    part->start = whole.at;
    struct cursor start = whole;
    uint64_t magic = cursor_u64(&start), size = cursor_u64(&start);
    if (!cursor_left(&whole))
        return error_set(error, "%s is empty; did \"perf record\" fail?", part->path);
    if (magic == __builtin_bswap64(PERF_FILE_MAGIC))
        return error_set(error,
                         "%s was recorded in the other byte order, which is not supported; read it on a machine "
                         "like the one that recorded it",
                         part->path);
    if (magic != PERF_FILE_MAGIC && cursor_left(&whole) >= 4 && !memcmp(whole.at, "PERF", 4))
        return error_set(error, "%s has a version of the perf.data format that is not supported", part->path);
    if (magic != PERF_FILE_MAGIC)
        return error_set(error, "%s is not a perf.data file; give the file that \"perf record\" wrote", part->path);
    if (!(size == PERF_PIPE_HEADER_SIZE ? read_pipe_header : read_file_header)(file, part, whole, error))
        return false;
    name_events(file);
    return file->events.count || error_set(error, "%s is cut or damaged before its first event", part->path);
}

bool perf_file_init_bytes(struct perf_file *file, const char *name, struct cursor bytes, struct error *error) {
    *file = (struct perf_file){0};
    vector_push(&file->parts, (struct perf_part){.path = must(strdup(name))});
    return read_header(file, bytes, error);
}

static void take_part(struct perf_file *file, struct input *input) {
    struct cursor records = cursor_over(input->view.data, input->view.size);
    vector_push(&file->parts,
                (struct perf_part){.path = input->name, .view = input->view, .records = records, .start = records.at});
    *input = (struct input){0};
}

static bool add_part(struct perf_file *file, const char *path, struct error *error) {
    AUTO(input) struct input input;
    if (!input_init(&input, path, file->progress, error))
        return false;
    take_part(file, &input);
    return true;
}

/* "perf record --threads" writes the header to FOLDER/data, and records to FOLDER/data.0 and so on. */
static bool add_folder(struct perf_file *file, const char *folder, struct error *error) {
    AUTO_FREE char *first = must_format("%s/data", folder);
    if (access(first, F_OK))
        return error_set(error, "%s is a folder, but not one that \"perf record --threads\" wrote", folder);
    if (!add_part(file, first, error))
        return false;
    for (unsigned i = 0;; i++) {
        AUTO_FREE char *path = must_format("%s/data.%u", folder, i);
        if (access(path, F_OK))
            return true;
        if (!add_part(file, path, error))
            return false;
    }
}

bool perf_file_init(struct perf_file *file, const char *path, perf_progress *progress, struct error *error) {
    *file = (struct perf_file){.progress = progress};
    return (input_is_folder(path) ? add_folder : add_part)(file, path, error) &&
           read_header(file, file->parts.items[0].records, error);
}

bool perf_file_init_input(struct perf_file *file, struct input *input, perf_progress *progress, struct error *error) {
    *file = (struct perf_file){.progress = progress};
    take_part(file, input);
    return read_header(file, file->parts.items[0].records, error);
}

void perf_file_deinit(struct perf_file *file) {
    vector_for_each (event, &file->events) {
        free(event->name);
    }
    vector_for_each (part, &file->parts) {
        free(part->path);
        file_view_deinit(&part->view);
    }
    free(file->events.items);
    free(file->parts.items);
    map_deinit(&file->events_by_id);
    buffer_deinit(&file->piped_build_ids);
}

const char *perf_file_text(const struct perf_file *file, enum perf_feature feature) {
    struct cursor text = file->features[feature];
    cursor_u32(&text); /* its length */
    return cursor_string(&text);
}

/* With -k, perf notes one moment on both the wall clock and its own. */
bool perf_file_wall_clock(const struct perf_file *file, uint64_t *offset) {
    struct cursor clocks = file->features[PERF_FEATURE_CLOCK_DATA];
    cursor_u64(&clocks); /* the version, and the clock's id */
    uint64_t wall = cursor_u64(&clocks);
    uint64_t own = cursor_u64(&clocks);
    *offset = wall - own;
    return !clocks.overrun;
}

static void start_part(struct perf_reader *reader) {
    const struct perf_part *part = &reader->file->parts.items[reader->part];
    perf_stream_init(&reader->stream, part->path, part->start, part->records);
    reader->released = part->view.data;
}

void perf_reader_init(struct perf_reader *reader, const struct perf_file *file, const char *stage) {
    *reader = (struct perf_reader){.file = file, .stage = stage};
    vector_for_each (part, &file->parts) {
        reader->total += cursor_left(&part->records);
    }
    start_part(reader);
}

void perf_reader_deinit(struct perf_reader *reader) {
    perf_stream_deinit(&reader->stream);
}

/* Keeps resident memory from growing with the file. The pages come back if they are needed again. */
static void release_pages(struct perf_reader *reader) {
    enum { STEP = 1 << 22 };
    if (reader->released && reader->stream.rest.at - reader->released > 2 * STEP) {
        madvise((void *)reader->released, STEP, MADV_DONTNEED);
        reader->released += STEP;
    }
}

static void report_progress(struct perf_reader *reader) {
    if (reader->file->progress && (reader->count % 256 == 0 || reader->done == reader->total))
        reader->file->progress(reader->stage, reader->done, reader->total);
    reader->count++;
}

bool perf_reader_next(struct perf_reader *reader, struct perf_record *record) {
    for (;;) {
        const uint8_t *before = reader->stream.rest.at;
        enum record_status status = perf_stream_next(&reader->stream, record, &reader->fault);
        reader->done += (uint64_t)(reader->stream.rest.at - before);
        release_pages(reader);
        report_progress(reader);
        if (status == RECORD_FOUND)
            return true;
        reader->has_fault |= status != RECORD_END;
        if (reader->part + 1 == reader->file->parts.count)
            return false;
        perf_stream_deinit(&reader->stream);
        reader->part++;
        start_part(reader);
    }
}
