/* What the page's events share: texts, labels and threads, each under a small number. */
#pragma once

#include "report/tally.h"

/* data.js has their colours and names in this order. */
enum page_kind {
    PAGE_C2,
    PAGE_C2_INLINED,
    PAGE_C1,
    PAGE_C1_INLINED,
    PAGE_COMPILED,
    PAGE_INLINED,
    PAGE_INTERPRETED,
    PAGE_JAVA,
    PAGE_JVM,
    PAGE_NATIVE,
    PAGE_KERNEL,
    PAGE_MARK,
};

/* `name` and `file` are texts. */
struct page_label {
    uint32_t name, kind, file, line;
};

struct page_tables {
    struct pool texts;   /* 0 is "", and 1 is [no Java frame] */
    struct pool labels;  /* of struct page_label; 0 is the root of all stacks */
    struct pool threads; /* two texts: the process and the thread's name */
    struct buffer scratch;
};

void page_tables_init(struct page_tables *tables);
void page_tables_deinit(struct page_tables *tables);

uint32_t page_tables_add_label(struct page_tables *tables, const struct profile *profile,
                               const struct report_options *options, const struct frame *frame);
uint32_t page_tables_add_thread(struct page_tables *tables, const char *process, const char *name);

/* Appends three members of a JSON object, each followed by a comma. */
void page_tables_append(struct buffer *json, const struct page_tables *tables);

static inline const struct page_label *page_tables_label(const struct page_tables *tables, size_t number) {
    return tables->labels.entries.items[number].data;
}
