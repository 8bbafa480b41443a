/* The page gets its data deflated and in base64, so no name from the recording stands in it as markup or as script. */
#include "report/flame.h"

#include <zlib.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "report/page/events.h"
#include "report/page/excerpts.h"
#include "report/page/facts.h"

#define EMBED(name, path)                                                                                              \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");                            \
    extern const char name[] __attribute__((visibility("hidden")))

EMBED(flame_html, "report/page/page.html");
EMBED(flame_css, "report/page/page.css");
EMBED(flame_js, PAGE_SCRIPT);

static bool append_sources(struct buffer *json, struct profile *profile, const struct page_tables *tables,
                           struct sources *sources, const struct flame_options *options, struct error *error) {
    buffer_append_text(json, "\"sources\":");
    size_t found = page_excerpts_append(json, tables, sources);
    buffer_append_byte(json, ',');
    if (!sources_finish(sources, profile, options->output, error))
        return false;
    if (sources->roots.count && !found)
        profile_warn(profile,
                     "--source-path has none of the sampled files; name the folders or jars in which packages start");
    return true;
}

/* A JSON object, a zero byte, and the streams. */
static bool append_data(struct buffer *data, struct profile *profile, struct profile *base,
                        const struct report_options *report, const struct flame_options *options, struct error *error) {
    AUTO(sources) struct sources sources = {0};
    if (options->source_path && !sources_add_path(&sources, options->source_path, error))
        return false;
    AUTO(page_events) struct page_events events;
    if (!page_events_init(&events, profile, base, report, error))
        return false;
    buffer_printf(data, "{\"events\":[%s],", must_text(&events.heads));
    page_tables_append(data, &events.tables);
    if (!append_sources(data, profile, &events.tables, &sources, options, error))
        return false;
    page_facts_append(data, profile, base, report, &events.processes);
    buffer_append_text(data, "\"command\":");
    text_append_json(data, options->command ? options->command : "");
    buffer_append_string(data, "}");
    must_succeed(!events.streams.failed);
    buffer_append(data, events.streams.data, events.streams.size);
    return true;
}

static void write_packed(FILE *out, const struct buffer *data) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uLongf size = compressBound(data->size);
    AUTO_FREE uint8_t *packed = must(calloc(size + 1, 1));
    must_succeed(!data->failed);
    must_succeed(compress2(packed, &size, data->data, data->size, 5) == Z_OK);
    for (size_t bit = 0; bit < 8 * size; bit += 6)
        putc(digits[(packed[bit / 8] << 8 | packed[bit / 8 + 1]) >> (10 - bit % 8) & 63], out);
}

/* Copies the template up to the mark, and steps past it. */
static void write_until(FILE *out, const char **template, const char *mark) {
    const char *found = strstr(*template, mark);
    fwrite(*template, 1, (size_t)(found - *template), out);
    *template = found + strlen(mark);
}

bool flame_write(FILE *out, struct profile *profile, struct profile *base, const struct report_options *report,
                 const struct flame_options *options, struct error *error) {
    AUTO(buffer) struct buffer data = {0};
    if (!append_data(&data, profile, base, report, options, error))
        return false;
    const char *template = flame_html;
    write_until(out, &template, "@STYLE@");
    fputs(flame_css, out);
    write_until(out, &template, "@DATA@");
    write_packed(out, &data);
    write_until(out, &template, "@SCRIPT@");
    fputs(flame_js, out);
    fputs(template, out);
    return true;
}
