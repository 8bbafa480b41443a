/* The field numbers are those of opentelemetry-proto 1.11, in profiles/v1development. They have changed between its
 * releases, and may again while that part is alpha. */
#include "format/otlp_writer.h"

#include "base/cleanup.h"
#include "format/protobuf.h"

enum { DATA_RESOURCE_PROFILES = 1, DATA_DICTIONARY };
enum { RESOURCE_PROFILES_RESOURCE = 1, RESOURCE_PROFILES_SCOPE_PROFILES };
enum { RESOURCE_ATTRIBUTE = 1 };
enum { SCOPE_PROFILES_SCOPE = 1, SCOPE_PROFILES_PROFILE };
enum { SCOPE_NAME = 1, SCOPE_VERSION };
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_TIME, PROFILE_DURATION, PROFILE_PERIOD_TYPE, PROFILE_PERIOD };
enum { PROFILE_ATTRIBUTES = 11 };
enum { SAMPLE_STACK = 1, SAMPLE_ATTRIBUTES, SAMPLE_VALUES = 4 };
enum { STACK_LOCATIONS = 1 };
enum { LOCATION_LINE = 3, LOCATION_ATTRIBUTES };
enum { FUNCTION_NAME = 1, FUNCTION_FILE = 3 };
enum { LINK_TRACE = 1, LINK_SPAN };
enum { ATTRIBUTE_KEY = 1, ATTRIBUTE_VALUE }; /* the key is a text in a resource, and an index in the dictionary */
enum { VALUE_TEXT = 1, VALUE_INTEGER = 3 };

/* Moves `message` to the table. */
static uint32_t end_item(struct otlp_writer *writer, enum otlp_table table) {
    const char *bytes = must_text(&writer->message);
    uint32_t index = pool_add(&writer->tables[table], bytes, writer->message.size);
    buffer_clear(&writer->message);
    return index;
}

static uint32_t string(struct otlp_writer *writer, const char *text) {
    return pool_add_text(&writer->tables[OTLP_STRINGS], text);
}

static void put_indexes(struct otlp_writer *writer, unsigned field, const uint32_t *indexes, size_t count) {
    for (size_t i = 0; i < count; i++)
        buffer_append_varint(&writer->part, indexes[i]);
    protobuf_put_message(&writer->message, field, &writer->part);
}

static void put_value(struct otlp_writer *writer, const struct otlp_attribute *attribute) {
    if (attribute->text)
        protobuf_put_text(&writer->part, VALUE_TEXT, attribute->text);
    else
        protobuf_put_number(&writer->part, VALUE_INTEGER, attribute->number);
    protobuf_put_message(&writer->message, ATTRIBUTE_VALUE, &writer->part);
}

static void put_type(struct otlp_writer *writer, unsigned field, const char *type, const char *unit) {
    uint32_t type_index = string(writer, type);
    protobuf_put_pair(&writer->samples, field, type_index, string(writer, unit));
}

/* Each table must start with an item that stands for "none". Some readers want a link's ids at their full lengths. */
void otlp_writer_init(struct otlp_writer *writer) {
    static const uint8_t no_trace[16], no_span[8];
    *writer = (struct otlp_writer){0};
    for (enum otlp_table table = 0; table < OTLP_TABLE_COUNT; table++) {
        if (table == OTLP_LINKS) {
            protobuf_put_bytes(&writer->message, LINK_TRACE, no_trace, sizeof no_trace);
            protobuf_put_bytes(&writer->message, LINK_SPAN, no_span, sizeof no_span);
        }
        end_item(writer, table);
    }
}

void otlp_writer_deinit(struct otlp_writer *writer) {
    for (enum otlp_table table = 0; table < OTLP_TABLE_COUNT; table++)
        pool_deinit(&writer->tables[table]);
    buffer_deinit(&writer->resources);
    buffer_deinit(&writer->profiles);
    buffer_deinit(&writer->samples);
    buffer_deinit(&writer->message);
    buffer_deinit(&writer->part);
}

uint32_t otlp_add_attribute(struct otlp_writer *writer, struct otlp_attribute attribute) {
    protobuf_put_number(&writer->message, ATTRIBUTE_KEY, string(writer, attribute.key));
    put_value(writer, &attribute);
    return end_item(writer, OTLP_ATTRIBUTES);
}

uint32_t otlp_add_function(struct otlp_writer *writer, const char *name, const char *file) {
    protobuf_put_number(&writer->message, FUNCTION_NAME, string(writer, name));
    protobuf_put_number(&writer->message, FUNCTION_FILE, string(writer, file));
    return end_item(writer, OTLP_FUNCTIONS);
}

uint32_t otlp_add_location(struct otlp_writer *writer, const struct otlp_line *lines, size_t count,
                           uint32_t attribute) {
    for (size_t i = 0; i < count; i++)
        protobuf_put_pair(&writer->message, LOCATION_LINE, lines[i].function, lines[i].line);
    if (attribute)
        put_indexes(writer, LOCATION_ATTRIBUTES, &attribute, 1);
    return end_item(writer, OTLP_LOCATIONS);
}

uint32_t otlp_add_stack(struct otlp_writer *writer, const uint32_t *locations, size_t depth) {
    put_indexes(writer, STACK_LOCATIONS, locations, depth);
    return end_item(writer, OTLP_STACKS);
}

void otlp_add_sample(struct otlp_writer *writer, const struct otlp_sample *sample) {
    protobuf_put_number(&writer->message, SAMPLE_STACK, sample->stack);
    put_indexes(writer, SAMPLE_ATTRIBUTES, sample->attributes, sample->attribute_count);
    buffer_append_varint(&writer->part, sample->value);
    protobuf_put_message(&writer->message, SAMPLE_VALUES, &writer->part);
    protobuf_put_message(&writer->samples, PROFILE_SAMPLE, &writer->message);
}

/* Fields may come in any order, so the profile's own follow its samples. */
void otlp_end_profile(struct otlp_writer *writer, const struct otlp_summary *summary) {
    struct buffer *profile = &writer->samples;
    put_type(writer, PROFILE_SAMPLE_TYPE, summary->type, summary->unit);
    protobuf_put_fixed64(profile, PROFILE_TIME, summary->start_ns);
    protobuf_put_number(profile, PROFILE_DURATION, summary->duration_ns);
    put_type(writer, PROFILE_PERIOD_TYPE, summary->period_type, summary->period_unit);
    protobuf_put_number(profile, PROFILE_PERIOD, summary->period);
    buffer_append_varint(&writer->part, summary->attribute);
    protobuf_put_message(profile, PROFILE_ATTRIBUTES, &writer->part);
    protobuf_put_message(&writer->profiles, SCOPE_PROFILES_PROFILE, profile);
}

void otlp_end_resource(struct otlp_writer *writer, const struct otlp_attribute *attributes, size_t count) {
    AUTO(buffer) struct buffer resource = {0};
    for (size_t i = 0; i < count; i++) {
        protobuf_put_text(&writer->message, ATTRIBUTE_KEY, attributes[i].key);
        put_value(writer, &attributes[i]);
        protobuf_put_message(&resource, RESOURCE_ATTRIBUTE, &writer->message);
    }
    protobuf_put_text(&writer->part, SCOPE_NAME, "perf-jvm");
    protobuf_put_text(&writer->part, SCOPE_VERSION, PERF_JVM_VERSION);
    protobuf_put_message(&writer->profiles, SCOPE_PROFILES_SCOPE, &writer->part);
    protobuf_put_message(&writer->message, RESOURCE_PROFILES_RESOURCE, &resource);
    protobuf_put_message(&writer->message, RESOURCE_PROFILES_SCOPE_PROFILES, &writer->profiles);
    protobuf_put_message(&writer->resources, DATA_RESOURCE_PROFILES, &writer->message);
}

void otlp_writer_finish(struct otlp_writer *writer, struct buffer *out) {
    must_succeed(!writer->resources.failed);
    buffer_append(out, writer->resources.data, writer->resources.size);
    for (enum otlp_table table = 0; table < OTLP_TABLE_COUNT; table++) {
        vector_for_each (item, &writer->tables[table].entries) {
            protobuf_put_bytes(&writer->message, table + 1, item->data, item->size);
        }
    }
    protobuf_put_message(out, DATA_DICTIONARY, &writer->message);
    must_succeed(!out->failed);
}
