/* Folded stacks. */
#include "report/fold.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "report/comparison.h"
#include "report/tally_walk.h"

enum { PIECE = 1 << 18 }; /* of output that is held in memory */

struct folder {
    const struct profile *profile;
    const struct report_options *options;
    struct pool texts;
    struct map labels; /* by what of a frame is shown; the text's number plus one */
    struct buffer scratch;
    struct buffer start; /* of the last line */
    VECTOR(size_t) ends; /* of its frames */
};

static void folder_deinit(struct folder *folder) {
    pool_deinit(&folder->texts);
    map_deinit(&folder->labels);
    buffer_deinit(&folder->scratch);
    buffer_deinit(&folder->start);
    free(folder->ends.items);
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

static uint8_t ending_of(bool is_last) {
    return is_last ? ' ' : ';';
}

/* The order of the lines' bytes. */
static int compare_steps(const void *texts, struct label_step a, struct label_step b) {
    const struct pool_entry *entries = ((const struct pool *)texts)->entries.items;
    struct pool_entry x = entries[a.label], y = entries[b.label];
    size_t common = x.size < y.size ? x.size : y.size;
    int order = memcmp(x.data, y.data, common);
    if (order)
        return order;
    uint8_t after_x = x.size > common ? ((const uint8_t *)x.data)[common] : ending_of(a.is_last);
    uint8_t after_y = y.size > common ? ((const uint8_t *)y.data)[common] : ending_of(b.is_last);
    return after_x != after_y ? COMPARE(after_x, after_y) : COMPARE(x.size, y.size);
}

static bool count_profile(struct tally *tally, struct folder *folder, struct profile *profile,
                          const struct report_options *options, struct error *error) {
    folder->profile = profile;
    map_deinit(&folder->labels);
    struct tally_hooks hooks = {options->by_thread, label, NULL, folder, .takes_any_order = true};
    return tally_init_with(tally, profile, options, &hooks, error);
}

static void flush_lines(FILE *out, struct buffer *lines) {
    must_succeed(!lines->failed);
    if (lines->size)
        fwrite(lines->data, 1, lines->size, out);
    buffer_clear(lines);
}

static void append_frame(struct buffer *out, const struct folder *folder, const struct tally_walk *walk, size_t depth) {
    const struct pool_entry *text = &folder->texts.entries.items[walk->labels.items[depth]];
    if (depth)
        buffer_append_byte(out, ';');
    buffer_append(out, text->data, text->size);
}

/* Only the frames that the line before lacks are spelled anew. */
static void update_start(struct folder *folder, const struct tally_walk *walk) {
    if (folder->ends.count > walk->kept)
        folder->ends.count = walk->kept;
    folder->start.size = folder->ends.count ? folder->ends.items[folder->ends.count - 1] : 0;
    while (folder->ends.count < walk->labels.count && folder->start.size < PIECE) {
        append_frame(&folder->start, folder, walk, folder->ends.count);
        vector_push(&folder->ends, folder->start.size);
    }
    must_succeed(!folder->start.failed);
}

static void write_stack(FILE *out, struct folder *folder, const struct tally_walk *walk) {
    struct buffer *lines = &folder->scratch;
    update_start(folder, walk);
    buffer_append(lines, folder->start.data, folder->start.size);
    for (size_t depth = folder->ends.count; depth < walk->labels.count; depth++) {
        append_frame(lines, folder, walk, depth);
        if (lines->size >= PIECE)
            flush_lines(out, lines);
    }
}

static void append_count(struct buffer *lines, uint64_t count) {
    char text[24];
    size_t start = sizeof text;
    do {
        text[--start] = (char)('0' + count % 10);
        count /= 10;
    } while (count);
    text[--start] = ' ';
    buffer_append(lines, text + start, sizeof text - start);
}

static uint64_t weight_of(const struct tally_walk_side *side) {
    return side->is_here ? side->stack.weight : 0;
}

/* The base's counts are scaled as a running sum, so that rounding loses none. */
static void write_lines(FILE *out, struct folder *folder, struct tally_walk *walk, double scale) {
    uint64_t base_sum = 0, base_written = 0;
    struct buffer *lines = &folder->scratch;
    buffer_clear(lines);
    while (tally_walk_next(walk)) {
        write_stack(out, folder, walk);
        base_sum += weight_of(&walk->sides[1]);
        uint64_t scaled_sum = scale == 1 ? base_sum : (uint64_t)(scale * (double)base_sum + 0.5);
        if (walk->side_count > 1)
            append_count(lines, scaled_sum - base_written);
        base_written = scaled_sum;
        append_count(lines, weight_of(&walk->sides[0]));
        buffer_append_byte(lines, '\n');
        if (lines->size >= PIECE)
            flush_lines(out, lines);
    }
    flush_lines(out, lines);
}

bool fold_write(FILE *out, struct profile *profile, struct profile *base, const struct report_options *options,
                struct error *error) {
    AUTO(folder) struct folder folder = {.options = options};
    AUTO(tally) struct tally now = {0};
    AUTO(tally) struct tally before = {0};
    AUTO(tally_walk) struct tally_walk walk = {.order = {compare_steps, &folder.texts}};
    if (!count_profile(&now, &folder, profile, options, error))
        return false;
    tally_walk_add(&walk, &now);
    struct report_options base_options;
    if (base) {
        base_options = comparison_options(options, now.event, base);
        base_options.selection.weighs_period = now.counts_weight;
        if (!count_profile(&before, &folder, base, &base_options, error))
            return false;
        if (!comparison_check(now.event, before.event, error))
            return false;
        tally_walk_add(&walk, &before);
    }
    write_lines(out, &folder, &walk, comparison_scale(&now, &before));
    return true;
}
