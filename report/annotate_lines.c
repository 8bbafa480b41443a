/* A class file does not say where a method begins and ends, so the text around the sampled lines is searched for that.
 * Only the context depends on it. */
#include "report/annotate_lines.h"

#include <stdio.h>

#include "base/cleanup.h"
#include "report/annotate_rows.h"

enum { CONTEXT = 2, FARTHEST_BOUND = 30, LONGEST_GAP = 20 };

struct lister {
    struct buffer *out;
    const struct annotation *annotation;
    VECTOR(struct source_file) files;
};

/* The sampled lines of one overload in one file. */
struct line_run {
    const struct annotated_overload *overload;
    const struct annotated_line *first, *last;
    const struct source_file *file;
};

struct line_range {
    size_t first, last;
};

static void lister_deinit(struct lister *lister) {
    vector_for_each (file, &lister->files) {
        source_file_deinit(file);
    }
    free(lister->files.items);
}

/* Adds it if it is new. */
static const struct source_file *find_file(struct lister *lister, uint32_t name) {
    const char *text = profile_text(lister->annotation->profile, name);
    vector_for_each (file, &lister->files) {
        if (!strcmp(file->name, text))
            return file;
    }
    vector_push(&lister->files, (struct source_file){.name = text});
    return &lister->files.items[lister->files.count - 1];
}

static void list_files(struct lister *lister) {
    vector_for_each (overload, &lister->annotation->overloads) {
        vector_for_each (line, &overload->lines) {
            if (line->number)
                find_file(lister, line->file);
        }
    }
}

/* --- Which lines to show */

static size_t indentation(const char *line) {
    return strspn(line, " ");
}

static bool may_declare(const char *line, const char *name) {
    size_t length = strlen(name);
    if (!length || strchr("*/", line[indentation(line)]))
        return false;
    for (const char *at = line; (at = strstr(at, name)); at++)
        if (at > line && at[-1] == ' ' && at[length] == '(')
            return true;
    return false;
}

/* The declaration is one of the lines that enclose the first sampled one, or that line itself. 0 if none is. */
static size_t find_declaration(const struct line_run *run, const char *name) {
    size_t first = run->first->number;
    size_t outermost = SIZE_MAX;
    for (size_t number = first; number && first - number <= FARTHEST_BOUND; number--) {
        const char *line = source_file_line(run->file, number);
        if (!line[indentation(line)] || indentation(line) >= outermost)
            continue;
        outermost = indentation(line);
        bool is_statement = line[strlen(line) - 1] == ';';
        if (!is_statement && may_declare(line, name))
            return number;
    }
    return 0;
}

/* 0 if it is not near. */
static size_t find_end(const struct line_run *run, size_t declaration) {
    size_t depth = indentation(source_file_line(run->file, declaration));
    size_t last = run->last->number;
    for (size_t number = last; number <= last + FARTHEST_BOUND && number <= run->file->line_starts.count; number++) {
        const char *line = source_file_line(run->file, number);
        if (number == declaration || !line[indentation(line)] || indentation(line) > depth)
            continue;
        return line[indentation(line)] == '}' ? number : number - (number > last);
    }
    return 0;
}

static struct line_range find_range(const struct lister *lister, const struct line_run *run) {
    const char *name = profile_text(lister->annotation->profile, run->overload->frame.name);
    const char *dot = strrchr(name, '.');
    size_t declaration = find_declaration(run, dot ? dot + 1 : name);
    size_t end = declaration ? find_end(run, declaration) : 0;
    struct line_range range = {declaration, end};
    if (!range.first)
        range.first = run->first->number > CONTEXT ? run->first->number - CONTEXT : 1;
    if (!range.last)
        range.last = (size_t)run->last->number + CONTEXT;
    if (range.last > run->file->line_starts.count)
        range.last = run->file->line_starts.count;
    return range;
}

static size_t shared_indentation(const struct source_file *file, struct line_range range) {
    size_t least = SIZE_MAX;
    for (size_t number = range.first; number <= range.last; number++) {
        const char *line = source_file_line(file, number);
        if (line[indentation(line)] && indentation(line) < least)
            least = indentation(line);
    }
    return least;
}

/* --- Rows */

static void append_row(const struct lister *lister, const struct line_run *run, size_t number,
                       struct annotate_cost cost, const char *text) {
    char position[24];
    snprintf(position, sizeof position, "%zu", number);
    annotate_rows_append(lister->out, lister->annotation, cost, run->overload->cost.total, position, text);
}

static void append_source(const struct lister *lister, const struct line_run *run) {
    struct line_range range = find_range(lister, run);
    size_t margin = shared_indentation(run->file, range);
    const struct annotated_line *next = run->first;
    for (size_t number = range.first; number <= range.last; number++) {
        bool is_between = next > run->first && next <= run->last;
        if (is_between && next->number - next[-1].number > LONGEST_GAP && number == next[-1].number + CONTEXT + 1) {
            annotate_rows_append_gap(lister->out, lister->annotation);
            number = next->number - CONTEXT;
        }
        struct annotate_cost cost = {0};
        if (next <= run->last && next->number == number) {
            cost = next->cost;
            next++;
        }
        const char *line = source_file_line(run->file, number);
        append_row(lister, run, number, cost, line[indentation(line)] ? line + margin : "");
    }
}

/* Whether the file's text can be shown. */
static bool check_file(struct profile *profile, const struct line_run *run) {
    const struct source_file *file = run->file;
    if (!file->origin) {
        profile_warn(profile, "%s was not found; name its folder or source jar with --source-path", file->name);
        return false;
    }
    if (run->last->number > file->line_starts.count) {
        profile_warn(profile,
                     "%s has %zu lines, but line %u was sampled, so it is not the source that ran; name that with "
                     "--source-path",
                     file->origin, file->line_starts.count, run->last->number);
        return false;
    }
    if (file->is_of_other_jdk)
        profile_warn(profile,
                     "%s may not be of the recorded JDK, and another version's lines would be wrong; name the right "
                     "src.zip with --source-path",
                     file->origin);
    return true;
}

static void append_run(const struct lister *lister, const struct line_run *run) {
    bool has_text = check_file(lister->annotation->profile, run);
    buffer_printf(lister->out, "\n%s%s\n", has_text ? run->file->origin : run->file->name,
                  has_text ? "" : " (no source)");
    annotate_rows_append_heading(lister->out, lister->annotation, "line");
    if (has_text) {
        append_source(lister, run);
        return;
    }
    for (const struct annotated_line *line = run->first; line <= run->last; line++)
        append_row(lister, run, line->number, line->cost, "");
}

static void append_without_line(const struct lister *lister, const struct annotated_overload *overload,
                                const struct annotated_line *line) {
    if (overload->lines.count == 1) {
        buffer_append_byte(lister->out, '\n');
        annotate_rows_append_heading(lister->out, lister->annotation, "line");
    }
    annotate_rows_append(lister->out, lister->annotation, line->cost, overload->cost.total, "?", "[no line]");
}

static void append_overload(struct lister *lister, const struct annotated_overload *overload) {
    struct buffer *out = lister->out;
    const struct annotation *annotation = lister->annotation;
    annotate_rows_append_title(out, annotation, profile_text(annotation->profile, overload->frame.full_name));
    buffer_printf(out, "%s: self ", annotation->selection.event->name);
    annotate_rows_append_share(out, annotation, overload->cost.self);
    buffer_append_text(out, ", total ");
    annotate_rows_append_share(out, annotation, overload->cost.total);
    buffer_append_byte(out, '\n');
    const struct annotated_line *end = overload->lines.items + overload->lines.count;
    for (const struct annotated_line *line = overload->lines.items; line < end; line++) {
        if (!line->number) {
            append_without_line(lister, overload, line);
            continue;
        }
        struct line_run run = {overload, line, line, find_file(lister, line->file)};
        while (run.last + 1 < end && run.last[1].number && run.last[1].file == line->file)
            run.last++;
        append_run(lister, &run);
        line = run.last;
    }
}

void annotate_lines_append(struct buffer *out, const struct annotation *annotation, struct sources *sources) {
    AUTO(lister) struct lister lister = {.out = out, .annotation = annotation};
    list_files(&lister);
    sources_find(sources, lister.files.items, lister.files.count);
    vector_for_each (overload, &annotation->overloads) {
        if (overload > annotation->overloads.items)
            buffer_append_byte(out, '\n');
        append_overload(&lister, overload);
    }
}
