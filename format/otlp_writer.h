/* Builds OpenTelemetry's ProfilesData, which is also the body of a request to export it.
 *
 * The functions that return a number put something in the dictionary, unless it is there, and give its index. The
 * others go from the inside out: samples, then their profile, and after its profiles the resource. */
#pragma once

#include "base/pool.h"

/* In the order of the dictionary's fields. */
enum otlp_table {
    OTLP_MAPPINGS,
    OTLP_LOCATIONS,
    OTLP_FUNCTIONS,
    OTLP_LINKS,
    OTLP_STRINGS,
    OTLP_ATTRIBUTES,
    OTLP_STACKS,
    OTLP_TABLE_COUNT,
};

struct otlp_writer {
    struct pool tables[OTLP_TABLE_COUNT]; /* of encoded items */
    struct buffer resources, profiles, samples;
    struct buffer message, part;
};

/* Each text is valid UTF-8. */
struct otlp_attribute {
    const char *key;
    const char *text; /* NULL if the value is the number */
    uint64_t number;
};

struct otlp_line {
    uint32_t function, line;
};

struct otlp_sample {
    uint32_t stack;
    const uint32_t *attributes;
    size_t attribute_count;
    uint64_t value;
};

struct otlp_summary {
    const char *type, *unit; /* of the samples' values */
    const char *period_type, *period_unit;
    uint64_t period, start_ns, duration_ns; /* the start is since 1970, or 0 */
    uint32_t attribute;
};

void otlp_writer_init(struct otlp_writer *writer);
void otlp_writer_deinit(struct otlp_writer *writer);

uint32_t otlp_add_attribute(struct otlp_writer *writer, struct otlp_attribute attribute);
uint32_t otlp_add_function(struct otlp_writer *writer, const char *name, const char *file);

/* The lines are innermost first. The attribute may be 0, for none. */
uint32_t otlp_add_location(struct otlp_writer *writer, const struct otlp_line *lines, size_t count, uint32_t attribute);

/* The leaf is first. */
uint32_t otlp_add_stack(struct otlp_writer *writer, const uint32_t *locations, size_t depth);

void otlp_add_sample(struct otlp_writer *writer, const struct otlp_sample *sample);
void otlp_end_profile(struct otlp_writer *writer, const struct otlp_summary *summary);
void otlp_end_resource(struct otlp_writer *writer, const struct otlp_attribute *attributes, size_t count);

/* Appends the whole message. */
void otlp_writer_finish(struct otlp_writer *writer, struct buffer *out);
