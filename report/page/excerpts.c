/* A page gets sent to others, so it holds no more of a file than it can show. */
#include "report/page/excerpts.h"

#include "base/cleanup.h"
#include "base/text.h"

enum { LINES_BEFORE = 6 };

struct excerpts {
    VECTOR(struct page_label) places; /* by file and line */
    VECTOR(struct source_file) files; /* in the same order */
};

static void excerpts_deinit(struct excerpts *excerpts) {
    for (size_t i = 0; i < excerpts->files.count; i++)
        source_file_deinit(&excerpts->files.items[i]);
    free(excerpts->files.items);
    free(excerpts->places.items);
}

static int compare_places(const void *left, const void *right) {
    const struct page_label *a = left, *b = right;
    return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->line, b->line);
}

static void list_places(struct excerpts *excerpts, const struct page_tables *tables) {
    for (size_t i = 0; i < tables->labels.entries.count; i++) {
        const struct page_label *label = page_tables_label(tables, i);
        if (label->file && label->line)
            vector_push(&excerpts->places, *label);
    }
    vector_sort(&excerpts->places, compare_places);
    for (size_t i = 0; i < excerpts->places.count; i++) {
        struct source_file file = {.name = pool_text(&tables->texts, excerpts->places.items[i].file)};
        if (!i || excerpts->places.items[i].file != excerpts->places.items[i - 1].file)
            vector_push(&excerpts->files, file);
    }
}

static void append_file(struct buffer *json, const struct source_file *file, const struct page_label *places,
                        size_t count) {
    buffer_printf(json, "{\"file\":%u,\"origin\":", places->file);
    text_append_json(json, file->origin);
    buffer_append_text(json, ",\"lines\":{");
    size_t last = 0;
    for (size_t i = 0; i < count; i++) {
        size_t line = places[i].line > last + LINES_BEFORE ? places[i].line - LINES_BEFORE : last + 1;
        for (; line <= places[i].line; line++) {
            buffer_printf(json, "%s\"%zu\":", last ? "," : "", line);
            text_append_json(json, source_file_line(file, line));
            last = line;
        }
    }
    buffer_append_text(json, "}}");
}

size_t page_excerpts_append(struct buffer *json, const struct page_tables *tables, struct sources *sources) {
    AUTO(excerpts) struct excerpts excerpts = {0};
    if (sources->roots.count) {
        list_places(&excerpts, tables);
        sources_find(sources, excerpts.files.items, excerpts.files.count);
    }
    const struct page_label *places = excerpts.places.items;
    size_t found = 0, end = 0;
    buffer_append_byte(json, '[');
    for (size_t i = 0; i < excerpts.files.count; i++) {
        size_t first = end;
        while (end < excerpts.places.count && places[end].file == places[first].file)
            end++;
        /* One that is too short is another version, whose lines would be the wrong ones. */
        if (!source_file_line(&excerpts.files.items[i], places[end - 1].line))
            continue;
        buffer_append_text(json, found ? "," : "");
        append_file(json, &excerpts.files.items[i], &places[first], end - first);
        found++;
    }
    buffer_append_byte(json, ']');
    return found;
}
