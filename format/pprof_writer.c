/* The field numbers are those of profile.proto in github.com/google/pprof. */
#include "format/pprof_writer.h"

#include <unistd.h>

enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION, PROFILE_STRING };
enum { PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE, PROFILE_PERIOD, PROFILE_DEFAULT_TYPE = 14 };
enum { ID = 1 };
enum { PAIR_FIRST = 1, PAIR_SECOND }; /* ValueType, Label and Line each start with the two fields that we use */
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINE_FRAMES = 10 };
enum { LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

static void put_number(struct buffer *out, unsigned field, uint64_t value) {
    buffer_append_varint(out, field << 3);
    buffer_append_varint(out, value);
}

static void put_bytes(struct buffer *out, unsigned field, const void *data, size_t size) {
    buffer_append_varint(out, field << 3 | 2);
    buffer_append_varint(out, size);
    buffer_append(out, data, size);
}

/* Empties `inner`. */
static void put_message(struct buffer *out, unsigned field, struct buffer *inner) {
    must_succeed(!inner->failed);
    put_bytes(out, field, inner->data, inner->size);
    buffer_clear(inner);
}

static void put_pair(struct pprof_writer *writer, struct buffer *out, unsigned field, uint64_t first, uint64_t second) {
    put_number(&writer->part, PAIR_FIRST, first);
    put_number(&writer->part, PAIR_SECOND, second);
    put_message(out, field, &writer->part);
}

static uint32_t string(struct pprof_writer *writer, const char *text) {
    return pool_add_text(&writer->strings, text);
}

static void flush(struct pprof_writer *writer) {
    must_succeed(!writer->out.failed);
    gzfwrite(writer->out.data, 1, writer->out.size, writer->file);
    buffer_clear(&writer->out);
}

static void end_message(struct pprof_writer *writer, unsigned field) {
    put_message(&writer->out, field, &writer->message);
    flush(writer);
}

void pprof_writer_init(struct pprof_writer *writer, int fd) {
    *writer = (struct pprof_writer){.file = must(gzdopen(dup(fd), "wb4"))};
    string(writer, "");
    /* One mapping that claims to be fully symbolized keeps pprof from looking for binaries. */
    put_number(&writer->message, ID, 1);
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
        put_number(&writer->message, field, true);
    end_message(writer, PROFILE_MAPPING);
}

void pprof_writer_deinit(struct pprof_writer *writer) {
    if (writer->file)
        gzclose(writer->file);
    pool_deinit(&writer->strings);
    buffer_deinit(&writer->message);
    buffer_deinit(&writer->part);
    buffer_deinit(&writer->out);
}

/* With no system name beside it, pprof leaves the name as it is. */
void pprof_add_function(struct pprof_writer *writer, uint32_t id, const char *name, const char *file) {
    put_number(&writer->message, ID, id);
    put_number(&writer->message, FUNCTION_NAME, string(writer, name));
    put_number(&writer->message, FUNCTION_FILE, string(writer, file));
    end_message(writer, PROFILE_FUNCTION);
}

void pprof_add_location(struct pprof_writer *writer, uint32_t id, const struct pprof_line *lines, size_t count) {
    put_number(&writer->message, ID, id);
    put_number(&writer->message, LOCATION_MAPPING, 1);
    for (size_t i = 0; i < count; i++)
        put_pair(writer, &writer->message, LOCATION_LINE, lines[i].function, lines[i].line);
    end_message(writer, PROFILE_LOCATION);
}

void pprof_add_sample(struct pprof_writer *writer, const uint32_t *locations, size_t depth, uint64_t samples,
                      uint64_t period, const struct pprof_label *labels) {
    while (depth--)
        buffer_append_varint(&writer->part, locations[depth]);
    put_message(&writer->message, SAMPLE_LOCATIONS, &writer->part);
    buffer_append_varint(&writer->part, samples);
    buffer_append_varint(&writer->part, period);
    put_message(&writer->message, SAMPLE_VALUES, &writer->part);
    for (; labels->key; labels++) {
        uint32_t key = string(writer, labels->key);
        put_pair(writer, &writer->message, SAMPLE_LABEL, key, string(writer, labels->value));
    }
    end_message(writer, PROFILE_SAMPLE);
}

bool pprof_writer_finish(struct pprof_writer *writer, const struct pprof_summary *summary, struct error *error) {
    struct buffer *out = &writer->out;
    uint32_t samples = string(writer, "samples"), count = string(writer, "count");
    uint32_t type = string(writer, summary->period_type), unit = string(writer, summary->period_unit);
    put_pair(writer, out, PROFILE_SAMPLE_TYPE, samples, count);
    put_pair(writer, out, PROFILE_SAMPLE_TYPE, type, unit);
    put_pair(writer, out, PROFILE_PERIOD_TYPE, type, unit);
    put_number(out, PROFILE_PERIOD, summary->period);
    put_number(out, PROFILE_DEFAULT_TYPE, summary->prefers_period ? type : samples);
    put_number(out, PROFILE_TIME, summary->start_ns);
    put_number(out, PROFILE_DURATION, summary->duration_ns);
    vector_for_each (text, &writer->strings.entries) {
        put_bytes(out, PROFILE_STRING, text->data, text->size);
    }
    flush(writer);
    int status = gzclose(writer->file);
    writer->file = NULL;
    return status == Z_OK || error_system(error, "cannot write the profile");
}
