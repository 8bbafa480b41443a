/* Joins the views. Nothing is written unless all of them can be made. */
#include "report/annotate.h"

#include "base/cleanup.h"
#include "report/annotate_code.h"
#include "report/annotate_lines.h"

/* That of the process in which the method cost most. */
static void add_recorded_jdk(struct sources *sources, const struct annotation *annotation) {
    uint32_t heaviest = 0;
    for (uint32_t i = 0; i < annotation->by_process.count; i++)
        if (annotation->by_process.items[i] > annotation->by_process.items[heaviest])
            heaviest = i;
    const char *library = profile_jvm_library(annotation->profile, heaviest);
    if (library)
        sources_add_recorded_jdk(sources, library);
}

bool annotate_write(FILE *out, struct profile *profile, const struct report_options *report,
                    const struct annotate_options *options, struct error *error) {
    AUTO(sources) struct sources sources = {0};
    if (options->source_path && !sources_add_path(&sources, options->source_path, error))
        return false;
    AUTO(annotation) struct annotation annotation = {.profile = profile, .report = report, .screen = options->screen};
    if (!annotation_count(&annotation, options->method, error))
        return false;
    sources_add_project(&sources, ".");
    add_recorded_jdk(&sources, &annotation);
    sources_add_local_jdk(&sources);
    AUTO(buffer) struct buffer text = {0};
    annotate_lines_append(&text, &annotation, &sources);
    if (!sources_finish(&sources, profile, options->output, error))
        return false;
    if (options->has_instructions && !annotate_code_append(&text, &annotation, error))
        return false;
    fputs(must_text(&text), out);
    return true;
}
