/* Folded stacks. */
#include "report/fold.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "report/comparison.h"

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

/* A tally's stacks, in the order of their lines. */
struct sorted {
    struct tally tally;
    struct tally_stack *stacks;
    size_t next;
};

static void sorted_deinit(struct sorted *sorted) {
    tally_deinit(&sorted->tally);
    free(sorted->stacks);
}

static bool sort_profile(struct sorted *sorted, struct folder *folder, struct profile *profile,
                         const struct report_options *options, struct error *error) {
    folder->profile = profile;
    map_deinit(&folder->labels);
    if (!tally_init(&sorted->tally, profile, options, options->by_thread, label, folder, error))
        return false;
    sorted->stacks = tally_stacks(&sorted->tally);
    qsort_r(sorted->stacks, sorted->tally.counts.count, sizeof *sorted->stacks, compare_stacks, &folder->texts);
    return true;
}

/* NULL after the last. */
static const struct tally_stack *peek(const struct sorted *sorted) {
    return sorted->next < sorted->tally.counts.count ? &sorted->stacks[sorted->next] : NULL;
}

static uint64_t take_weight(struct sorted *sorted) {
    sorted->next++;
    return sorted->stacks[sorted->next - 1].weight;
}

static void append_frames(struct folder *folder, const struct tally_stack *stack) {
    for (size_t i = 0; i < stack->depth; i++) {
        const struct pool_entry *text = &folder->texts.entries.items[stack->labels[i]];
        buffer_append(&folder->scratch, text->data, text->size);
        buffer_append_byte(&folder->scratch, i + 1 < stack->depth ? ';' : ' ');
    }
}

static void flush_lines(FILE *out, struct buffer *lines) {
    must_succeed(!lines->failed);
    if (lines->size)
        fwrite(lines->data, 1, lines->size, out);
    buffer_clear(lines);
}

/* The base's counts are scaled as a running sum, so that rounding loses none. */
static void write_lines(FILE *out, struct folder *folder, struct sorted *now, struct sorted *before) {
    double scale = comparison_scale(&now->tally, &before->tally);
    uint64_t base_sum = 0, base_written = 0;
    struct buffer *lines = &folder->scratch;
    buffer_clear(lines);
    while (peek(now) || peek(before)) {
        int order = !peek(before) ? -1 : !peek(now) ? 1 : compare_stacks(peek(now), peek(before), &folder->texts);
        append_frames(folder, peek(order <= 0 ? now : before));
        if (order >= 0)
            base_sum += take_weight(before);
        uint64_t scaled_sum = scale == 1 ? base_sum : (uint64_t)(scale * (double)base_sum + 0.5);
        if (before->stacks)
            buffer_printf(lines, "%" PRIu64 " ", scaled_sum - base_written);
        base_written = scaled_sum;
        uint64_t weight = order <= 0 ? take_weight(now) : 0;
        buffer_printf(lines, "%" PRIu64 "\n", weight);
        if (lines->size >= 1 << 18)
            flush_lines(out, lines);
    }
    flush_lines(out, lines);
}

bool fold_write(FILE *out, struct profile *profile, struct profile *base, const struct report_options *options,
                struct error *error) {
    AUTO(folder) struct folder folder = {.options = options};
    AUTO(sorted) struct sorted now = {0};
    AUTO(sorted) struct sorted before = {0};
    if (!sort_profile(&now, &folder, profile, options, error))
        return false;
    struct report_options base_options;
    if (base) {
        base_options = comparison_options(options, now.tally.event, base);
        if (!sort_profile(&before, &folder, base, &base_options, error))
            return false;
        if (!comparison_check(now.tally.event, before.tally.event, error))
            return false;
    }
    write_lines(out, &folder, &now, &before);
    return true;
}
