/* The page gets the distinct stacks as deflated JSON in base64, and builds its trees itself. No name from the
 * recording stands in the page as markup or as script. */
#include "report/flame.h"

#include <inttypes.h>
#include <zlib.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "report/comparison.h"

#define EMBED(name, path)                                                                                              \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");                            \
    extern const char name[] __attribute__((visibility("hidden")))

EMBED(flame_html, "report/flame.html");
EMBED(flame_css, "report/flame.css");
EMBED(flame_js, "report/flame.js");

/* As the page reads it. */
struct label {
    uint32_t name, kind, file, line;
};

struct page {
    const struct profile *profile; /* the one being counted */
    const struct report_options *options;
    const struct sample_event *event; /* of the one that was counted last */
    bool counts_weight;
    struct pool texts, labels;
    struct buffer scratch, json;
};

static void page_deinit(struct page *page) {
    pool_deinit(&page->texts);
    pool_deinit(&page->labels);
    buffer_deinit(&page->scratch);
    buffer_deinit(&page->json);
}

static void label(void *report, struct frame_list frames, struct tally_labels *labels) {
    struct page *page = report;
    for (const struct frame *frame = frames.items; frame < frames.items + frames.count; frame++) {
        buffer_clear(&page->scratch);
        tally_append_name(&page->scratch, page->profile, page->options, frame);
        struct label entry = {pool_add(&page->texts, page->scratch.data, page->scratch.size), frame->kind, 0,
                              frame->line};
        entry.file = pool_add_text(&page->texts, profile_text(page->profile, frame->file));
        vector_push(labels, pool_add(&page->labels, &entry, sizeof entry));
    }
}

static size_t shared_depth(const struct tally_stack *a, const struct tally_stack *b) {
    size_t depth = 0;
    while (depth < a->depth && depth < b->depth && a->labels[depth] == b->labels[depth])
        depth++;
    return depth;
}

static int compare_stacks(const void *left, const void *right) {
    const struct tally_stack *a = left, *b = right;
    size_t i = shared_depth(a, b);
    return i < a->depth && i < b->depth ? COMPARE(a->labels[i], b->labels[i]) : COMPARE(a->depth, b->depth);
}

/* Each stack is: its weight, how many labels it shares with the one before, how many follow, and those. */
static void append_stacks(struct buffer *json, const struct tally *tally) {
    AUTO_FREE struct tally_stack *stacks = tally_stacks(tally);
    qsort(stacks, tally->counts.count, sizeof *stacks, compare_stacks);
    for (size_t i = 0; i < tally->counts.count; i++) {
        size_t kept = i ? shared_depth(&stacks[i - 1], &stacks[i]) : 0;
        buffer_printf(json, "%s%" PRIu64 ",%zu,%zu", i ? "," : "", stacks[i].weight, kept, stacks[i].depth - kept);
        for (size_t j = kept; j < stacks[i].depth; j++)
            buffer_printf(json, ",%" PRIu32, stacks[i].labels[j]);
    }
}

static bool append_profile(struct page *page, const char *key, struct profile *profile,
                           const struct report_options *options, struct error *error) {
    page->profile = profile;
    AUTO(tally) struct tally tally;
    if (!tally_init(&tally, profile, options, true, label, page, error))
        return false;
    page->event = tally.event;
    page->counts_weight = tally.counts_weight;
    buffer_printf(&page->json, "\"%s\":{\"seconds\":%.3f,\"file\":", key,
                  (double)(tally.last_time - tally.first_time) / 1e9);
    text_append_json(&page->json, profile_outline(profile)->name);
    buffer_append_text(&page->json, ",\"event\":");
    text_append_json(&page->json, tally.event->name);
    buffer_append_text(&page->json, ",\"unit\":");
    text_append_json(&page->json, tally.event->unit);
    buffer_append_text(&page->json, ",\"stacks\":[");
    append_stacks(&page->json, &tally);
    buffer_append_text(&page->json, "]},");
    return true;
}

static void append_tables(struct page *page) {
    struct buffer *json = &page->json;
    buffer_printf(json, "\"byThread\":%d,\"byPeriod\":%d,\"texts\":[", page->options->by_thread, page->counts_weight);
    for (uint32_t i = 0; i < page->texts.entries.count; i++) {
        buffer_append_text(json, i ? "," : "");
        text_append_json(json, pool_text(&page->texts, i));
    }
    buffer_append_text(json, "],\"labels\":[");
    for (size_t i = 0; i < page->labels.entries.count; i++) {
        const struct label *entry = page->labels.entries.items[i].data;
        buffer_printf(json, "%s%u,%u,%u,%u", i ? "," : "", entry->name, entry->kind, entry->file, entry->line);
    }
    buffer_append_text(json, "]}");
}

static void write_packed(FILE *out, const struct buffer *json) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uLongf size = compressBound(json->size);
    AUTO_FREE uint8_t *packed = must(calloc(size + 1, 1));
    must_succeed(!json->failed);
    must_succeed(compress2(packed, &size, json->data, json->size, 5) == Z_OK);
    for (size_t bit = 0; bit < 8 * size; bit += 6)
        putc(digits[(packed[bit / 8] << 8 | packed[bit / 8 + 1]) >> (10 - bit % 8) & 63], out);
}

/* Copies the template up to the mark, and steps past it. */
static void write_until(FILE *out, const char **template, const char *mark) {
    const char *found = strstr(*template, mark);
    fwrite(*template, 1, (size_t)(found - *template), out);
    *template = found + strlen(mark);
}

bool flame_write(FILE *out, struct profile *profile, struct profile *base, const struct report_options *options,
                 struct error *error) {
    AUTO(page) struct page page = {.options = options};
    buffer_append_byte(&page.json, '{');
    if (!append_profile(&page, "profile", profile, options, error))
        return false;
    if (base) {
        struct report_options base_options = comparison_options(options, page.event, base);
        if (!append_profile(&page, "base", base, &base_options, error))
            return false;
    }
    append_tables(&page);
    const char *template = flame_html;
    write_until(out, &template, "@STYLE@");
    fputs(flame_css, out);
    write_until(out, &template, "@DATA@");
    write_packed(out, &page.json);
    write_until(out, &template, "@SCRIPT@");
    fputs(flame_js, out);
    fputs(template, out);
    return true;
}
