/* Folded stacks. */
#include "report/fold.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"

struct folder {
    const struct profile *profile;
    const struct report_options *options;
    struct pool texts;
    struct map labels; /* by what of a frame is shown; the text's number plus one */
    struct buffer scratch;
};

static void folder_deinit(struct folder *folder) {
    pool_deinit(&folder->texts);
    map_deinit(&folder->labels);
    buffer_deinit(&folder->scratch);
}

/* flamegraph.pl would take a last frame such as "worker 1" for a line with two counts. */
static void join_trailing_number(struct buffer *text) {
    size_t end = text->size;
    while (end && strchr("0123456789.", text->data[end - 1]))
        end--;
    if (end && text->data[end - 1] == ' ')
        text->data[end - 1] = '_';
}

static uint32_t add_text(struct folder *folder, const struct frame *frame) {
    struct buffer *text = &folder->scratch;
    buffer_clear(text);
    tally_append_name(text, folder->profile, folder->options, frame);
    text_replace(text, 0, ';', ':');
    buffer_append_text(text, frame_suffix(frame));
    join_trailing_number(text);
    return pool_add(&folder->texts, text->data, text->size);
}

static void label(void *report, struct frame_list frames, struct tally_labels *labels) {
    struct folder *folder = report;
    for (const struct frame *frame = frames.items; frame < frames.items + frames.count; frame++) {
        uint64_t line = folder->options->has_lines ? frame->line : 0;
        bool fits_key = !line || (line < 1 << 28 && !frame->is_elsewhere);
        union map_value *known =
            fits_key ? must_insert(&folder->labels, (uint64_t)frame->full_name << 32 | line << 3 | frame->kind)
                     : &(union map_value){0};
        if (!known->number)
            known->number = add_text(folder, frame) + 1;
        vector_push(labels, (uint32_t)known->number - 1);
    }
}

/* The order of the lines' bytes. */
static int compare_stacks(const void *left, const void *right, void *texts) {
    const struct tally_stack *a = left, *b = right;
    size_t i = 0;
    while (i < a->depth && i < b->depth && a->labels[i] == b->labels[i])
        i++;
    if (i == a->depth || i == b->depth)
        return COMPARE(a->depth, b->depth);
    const uint8_t *x = (const uint8_t *)pool_text(texts, a->labels[i]),
                  *y = (const uint8_t *)pool_text(texts, b->labels[i]);
    for (; *x == *y; x++)
        y++;
    int order = (*x ? *x : i + 1 < a->depth ? ';' : ' ') - (*y ? *y : i + 1 < b->depth ? ';' : ' ');
    return order ? order : *x - *y;
}

static void write_lines(FILE *out, struct folder *folder, const struct tally_stack *stacks, size_t count) {
    struct buffer *lines = &folder->scratch;
    buffer_clear(lines);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < stacks[i].depth; j++) {
            const struct pool_entry *text = &folder->texts.entries.items[stacks[i].labels[j]];
            buffer_append(lines, text->data, text->size);
            buffer_append_byte(lines, j + 1 < stacks[i].depth ? ';' : ' ');
        }
        buffer_printf(lines, "%" PRIu64 "\n", stacks[i].weight);
        if (lines->size >= 1 << 18 || i + 1 == count) {
            must_succeed(!lines->failed);
            fwrite(lines->data, 1, lines->size, out);
            buffer_clear(lines);
        }
    }
}

bool fold_write(FILE *out, struct profile *profile, const struct report_options *options, struct error *error) {
    AUTO(folder) struct folder folder = {.profile = profile, .options = options};
    AUTO(tally) struct tally tally;
    if (!tally_init(&tally, profile, options, options->by_thread, label, &folder, error))
        return false;
    size_t count = tally.counts.count;
    AUTO_FREE struct tally_stack *stacks = tally_stacks(&tally);
    qsort_r(stacks, count, sizeof *stacks, compare_stacks, &folder.texts);
    write_lines(out, &folder, stacks, count);
    return true;
}
