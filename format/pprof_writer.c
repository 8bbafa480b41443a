/* The field numbers are those of profile.proto in github.com/google/pprof. A ValueType, a Label and a Line each
 * start with the two fields that we use, so they are pairs. */
#include "format/pprof_writer.h"

#include <unistd.h>

#include "format/protobuf.h"

enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION, PROFILE_STRING };
enum { PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE, PROFILE_PERIOD, PROFILE_DEFAULT_TYPE = 14 };
enum { ID = 1 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINE_FRAMES = 10 };
enum { LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

static uint32_t string(struct pprof_writer *writer, const char *text) {
    return pool_add_text(&writer->strings, text);
}

static void flush(struct pprof_writer *writer) {
    must_succeed(!writer->out.failed);
    gzfwrite(writer->out.data, 1, writer->out.size, writer->file);
    buffer_clear(&writer->out);
}

static void end_message(struct pprof_writer *writer, unsigned field) {
    protobuf_put_message(&writer->out, field, &writer->message);
    flush(writer);
}

void pprof_writer_init(struct pprof_writer *writer, int fd) {
    *writer = (struct pprof_writer){.file = must(gzdopen(dup(fd), "wb4"))};
    string(writer, "");
    /* One mapping that claims to be fully symbolized keeps pprof from looking for binaries. */
    protobuf_put_number(&writer->message, ID, 1);
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
        protobuf_put_number(&writer->message, field, true);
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
    protobuf_put_number(&writer->message, ID, id);
    protobuf_put_number(&writer->message, FUNCTION_NAME, string(writer, name));
    protobuf_put_number(&writer->message, FUNCTION_FILE, string(writer, file));
    end_message(writer, PROFILE_FUNCTION);
}

void pprof_add_location(struct pprof_writer *writer, uint32_t id, const struct pprof_line *lines, size_t count) {
    protobuf_put_number(&writer->message, ID, id);
    protobuf_put_number(&writer->message, LOCATION_MAPPING, 1);
    for (size_t i = 0; i < count; i++)
        protobuf_put_pair(&writer->message, LOCATION_LINE, lines[i].function, lines[i].line);
    end_message(writer, PROFILE_LOCATION);
}

void pprof_add_sample(struct pprof_writer *writer, const uint32_t *locations, size_t depth, uint64_t samples,
                      uint64_t period, const struct pprof_label *labels) {
    while (depth--)
        buffer_append_varint(&writer->part, locations[depth]);
    protobuf_put_message(&writer->message, SAMPLE_LOCATIONS, &writer->part);
    buffer_append_varint(&writer->part, samples);
    buffer_append_varint(&writer->part, period);
    protobuf_put_message(&writer->message, SAMPLE_VALUES, &writer->part);
    for (; labels->key; labels++) {
        uint32_t key = string(writer, labels->key);
        protobuf_put_pair(&writer->message, SAMPLE_LABEL, key, string(writer, labels->value));
    }
    end_message(writer, PROFILE_SAMPLE);
}

bool pprof_writer_finish(struct pprof_writer *writer, const struct pprof_summary *summary, struct error *error) {
    struct buffer *out = &writer->out;
    uint32_t samples = string(writer, "samples"), count = string(writer, "count");
    uint32_t type = string(writer, summary->period_type), unit = string(writer, summary->period_unit);
    protobuf_put_pair(out, PROFILE_SAMPLE_TYPE, samples, count);
    protobuf_put_pair(out, PROFILE_SAMPLE_TYPE, type, unit);
    protobuf_put_pair(out, PROFILE_PERIOD_TYPE, type, unit);
    protobuf_put_number(out, PROFILE_PERIOD, summary->period);
    protobuf_put_number(out, PROFILE_DEFAULT_TYPE, summary->prefers_period ? type : samples);
    protobuf_put_number(out, PROFILE_TIME, summary->start_ns);
    protobuf_put_number(out, PROFILE_DURATION, summary->duration_ns);
    vector_for_each (text, &writer->strings.entries) {
        protobuf_put_bytes(out, PROFILE_STRING, text->data, text->size);
    }
    flush(writer);
    int status = gzclose(writer->file);
    writer->file = NULL;
    return status == Z_OK || error_system(error, "cannot write the profile");
}
