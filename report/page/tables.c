/* The numbers are the page's own, so that a profile and its base can share them. */
#include "report/page/tables.h"

#include "base/text.h"

void page_tables_init(struct page_tables *tables) {
    *tables = (struct page_tables){0};
    pool_add_text(&tables->texts, "");
    pool_add_text(&tables->texts, "[no Java frame]");
    struct page_label root = {.kind = PAGE_MARK};
    pool_add(&tables->labels, &root, sizeof root);
}

void page_tables_deinit(struct page_tables *tables) {
    pool_deinit(&tables->texts);
    pool_deinit(&tables->labels);
    pool_deinit(&tables->threads);
    buffer_deinit(&tables->scratch);
}

static enum page_kind kind_of(const struct frame *frame) {
    static const enum page_kind kinds[FRAME_KIND_COUNT] = {
        [FRAME_COMPILED] = PAGE_COMPILED, [FRAME_INLINED] = PAGE_INLINED, [FRAME_INTERPRETED] = PAGE_INTERPRETED,
        [FRAME_JVM] = PAGE_JVM,           [FRAME_NATIVE] = PAGE_NATIVE,   [FRAME_KERNEL] = PAGE_KERNEL,
        [FRAME_MARK] = PAGE_MARK,         [FRAME_JAVA] = PAGE_JAVA};
    bool is_inlined = frame->kind == FRAME_INLINED;
    if (is_inlined || frame->kind == FRAME_COMPILED) {
        if (frame->maker == MADE_BY_C2)
            return is_inlined ? PAGE_C2_INLINED : PAGE_C2;
        if (frame->maker == MADE_BY_C1)
            return is_inlined ? PAGE_C1_INLINED : PAGE_C1;
    }
    return kinds[frame->kind];
}

uint32_t page_tables_add_label(struct page_tables *tables, const struct profile *profile,
                               const struct report_options *options, const struct frame *frame) {
    buffer_clear(&tables->scratch);
    tally_append_name(&tables->scratch, profile, options, frame);
    struct page_label label = {.kind = kind_of(frame), .line = frame->line};
    label.name = pool_add_text(&tables->texts, must_text(&tables->scratch));
    label.file = pool_add_text(&tables->texts, profile_text(profile, frame->file));
    return pool_add(&tables->labels, &label, sizeof label);
}

uint32_t page_tables_add_thread(struct page_tables *tables, const char *process, const char *name) {
    uint32_t texts[2];
    texts[0] = pool_add_text(&tables->texts, process);
    texts[1] = pool_add_text(&tables->texts, name);
    return pool_add(&tables->threads, texts, sizeof texts);
}

/* The numbers of all entries, as one array. */
static void append_numbers(struct buffer *json, const char *key, const struct pool *pool) {
    buffer_printf(json, "\"%s\":[", key);
    for (size_t i = 0; i < pool->entries.count; i++) {
        const uint32_t *numbers = pool->entries.items[i].data;
        for (size_t j = 0; j < pool->entries.items[i].size / sizeof *numbers; j++)
            buffer_printf(json, "%s%u", i || j ? "," : "", numbers[j]);
    }
    buffer_append_text(json, "],");
}

void page_tables_append(struct buffer *json, const struct page_tables *tables) {
    buffer_append_text(json, "\"texts\":[");
    for (uint32_t i = 0; i < tables->texts.entries.count; i++) {
        buffer_append_text(json, i ? "," : "");
        text_append_json(json, pool_text(&tables->texts, i));
    }
    buffer_append_text(json, "],");
    append_numbers(json, "labels", &tables->labels);
    append_numbers(json, "threads", &tables->threads);
}
