/* Parses and applies an SMAP. */
#include "agent/code/smap.h"

#include <stdlib.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "base/text.h"
#include "format/java_names.h"

/* `count` input lines, each of which became `step` output lines. */
struct smap_span {
    uint32_t input_start, output_start, count, step;
    uint32_t file_id;
    uint32_t path_offset; /* in `paths`, plus one; 0 for a file that is not declared */
};

struct parser {
    struct smap *smap;
    const char *class_signature;
    char *rest;
    struct map path_offsets; /* by file id */
    uint32_t file_id;        /* a line entry without one keeps that of the entry before */
};

static char *skip_blanks(char *at) {
    return at + strspn(at, " \t");
}

/* Cuts off the next line, which may end in CR, LF or both. NULL at the end. */
static char *next_line(struct parser *parser) {
    char *line = parser->rest;
    if (!*line)
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    parser->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != 0);
    while (end > line && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    *end = 0;
    return skip_blanks(line);
}

static bool take_number(char **at, uint32_t *number) {
    if (**at < '0' || **at > '9')
        return false;
    unsigned long long value = strtoull(*at, at, 10);
    *at = skip_blanks(*at);
    *number = (uint32_t)value;
    return value <= INT32_MAX;
}

static bool take_mark(char **at, char mark) {
    if (**at != mark)
        return false;
    *at = skip_blanks(*at + 1);
    return true;
}

/* False only if the mark is there, and no number follows it. */
static bool take_optional_number(char **at, char mark, uint32_t *number) {
    if (!take_mark(at, mark))
        return true;
    return take_number(at, number);
}

/* "ID NAME", or "+ ID NAME" with a path on the next line. */
static void parse_file(struct parser *parser, char *at) {
    const char *path = NULL;
    if (take_mark(&at, '+'))
        path = next_line(parser);
    uint32_t id;
    if (!take_number(&at, &id))
        return;
    if (!*at)
        return;
    union map_value *offset = map_insert(&parser->path_offsets, id);
    if (!offset)
        return;
    struct buffer *paths = &parser->smap->paths;
    offset->number = paths->size + 1;
    if (path) {
        /* JSP gives the file's path, and Kotlin the name of a class in it. The folder is right in both. */
        const char *slash = strrchr(path, '/');
        text_append_clean(paths, path, slash ? (size_t)(slash + 1 - path) : 0);
    }
    java_append_source_path(paths, path ? "" : parser->class_signature, at);
    buffer_append_byte(paths, 0);
}

/* "INPUT[#FILE][,COUNT]:OUTPUT[,STEP]" */
static void parse_span(struct parser *parser, char *at) {
    struct smap_span span = {.count = 1, .step = 1, .file_id = parser->file_id};
    if (!take_number(&at, &span.input_start))
        return;
    if (!take_optional_number(&at, '#', &span.file_id))
        return;
    if (!take_optional_number(&at, ',', &span.count))
        return;
    if (!take_mark(&at, ':'))
        return;
    if (!take_number(&at, &span.output_start))
        return;
    if (!take_optional_number(&at, ',', &span.step))
        return;
    if (*at)
        return;
    parser->file_id = span.file_id;
    buffer_append(&parser->smap->spans, &span, sizeof span);
}

static void parse_stratum(struct parser *parser, const char *stratum) {
    bool is_inside = false;
    char section = 0;
    for (char *line = next_line(parser); line; line = next_line(parser)) {
        if (*line == '*') {
            section = line[1];
            if (section == 'S')
                is_inside = !strcmp(skip_blanks(line + 2), stratum);
        } else if (is_inside && section == 'F') {
            parse_file(parser, line);
        } else if (is_inside && section == 'L') {
            parse_span(parser, line);
        }
    }
}

void smap_init(struct smap *smap, const char *text, const char *class_signature) {
    *smap = (struct smap){.is_withheld = !strcmp(text, SMAP_WITHHELD)};
    AUTO_FREE char *copy = strdup(text);
    if (!copy)
        return;
    struct parser parser = {.smap = smap, .class_signature = class_signature, .rest = copy};
    const char *magic = next_line(&parser);
    next_line(&parser); /* the generated file's name */
    const char *stratum = next_line(&parser);
    if (stratum && !strcmp(magic, "SMAP"))
        parse_stratum(&parser, stratum);
    struct smap_span *spans = (struct smap_span *)smap->spans.data;
    for (size_t i = 0; i < smap->spans.size / sizeof *spans; i++)
        spans[i].path_offset = (uint32_t)map_get(&parser.path_offsets, spans[i].file_id).number;
    map_deinit(&parser.path_offsets);
    if (smap->paths.failed || smap->spans.failed)
        smap_deinit(smap);
}

void smap_deinit(struct smap *smap) {
    buffer_deinit(&smap->paths);
    buffer_deinit(&smap->spans);
}

bool smap_translate(const struct smap *smap, const char **path, uint32_t *line) {
    const struct smap_span *spans = (const struct smap_span *)smap->spans.data;
    for (size_t i = 0; i < smap->spans.size / sizeof *spans; i++) {
        const struct smap_span *span = &spans[i];
        uint32_t distance = *line - span->output_start;
        if (*line < span->output_start || distance >= (uint64_t)span->count * span->step || !span->path_offset)
            continue;
        *path = (const char *)smap->paths.data + span->path_offset - 1;
        *line = strcmp(*path, "kotlin/jvm/internal/fake.kt") ? span->input_start + distance / span->step : 0;
        return true;
    }
    return false;
}
