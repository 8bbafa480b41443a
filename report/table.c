/* Samples are first tallied by stack, so each distinct stack is walked once. */
#include "report/table.h"

#include "base/cleanup.h"
#include "report/amount.h"
#include "report/comparison.h"
#include "report/method_choice.h"

enum { PROCESS_LABEL, THREAD_LABEL, FIRST_FRAME_LABEL };

/* What a label of the tally stands for. */
struct label_facts {
    uint32_t row; /* plus 1, once it is needed */
    bool is_chosen;
    const char *service;
};

/* One of the two profiles, while it is counted. */
struct side {
    struct table *table;
    enum table_side index;
    struct profile *profile;
    struct report_options report;
    struct tally tally;
    struct pool known;           /* numbers the frames */
    VECTOR(struct frame) frames; /* by label */
    VECTOR(struct label_facts) facts;
    struct buffer scratch;

    struct label_path path;
    struct tally_stack stack; /* the one being counted */
    uint64_t stack_number;
    struct table_count count;
};

static void side_deinit(struct side *side) {
    tally_deinit(&side->tally);
    label_path_deinit(&side->path);
    pool_deinit(&side->known);
    free(side->frames.items);
    free(side->facts.items);
    buffer_deinit(&side->scratch);
}

static void label(void *report, struct frame_list frames, struct tally_labels *labels) {
    struct side *side = report;
    for (size_t i = 0; i < frames.count; i++) {
        struct frame frame = row_names_reduce(side->table->options->key, &side->report, &frames.items[i]);
        uint32_t number = pool_add(&side->known, &frame, sizeof frame);
        *vector_at(&side->frames, number) = frame;
        vector_push(labels, number);
    }
}

static bool tally_side(struct side *side, struct error *error) {
    enum table_key key = side->table->options->key;
    side->report.by_process = key == BY_PROCESS;
    if (!tally_init(&side->tally, side->profile, &side->report, true, label, side, error))
        return false;
    vector_at(&side->facts, side->frames.count);
    for (size_t i = 0; key == BY_KIND && i < side->frames.count; i++)
        side->facts.items[i].service = row_names_service(side->profile, &side->frames.items[i]);
    return true;
}

static struct table_row *row_named(struct table *table, const char *name) {
    uint32_t number = pool_add_text(&table->names, name);
    struct table_row *row = vector_at(&table->rows, number);
    row->name = pool_text(&table->names, number);
    return row;
}

static struct table_row *row_of(struct side *side, uint32_t label) {
    struct table *table = side->table;
    struct label_facts *facts = &side->facts.items[label];
    if (!facts->row) {
        buffer_clear(&side->scratch);
        row_names_append(&side->scratch, table->options->key, side->profile, &side->report, &side->frames.items[label]);
        struct table_row *row = row_named(table, must_text(&side->scratch));
        facts->row = (uint32_t)(row - table->rows.items) + 1;
    }
    return &table->rows.items[facts->row - 1];
}

static void add_count(struct table_count *sum, struct table_count part) {
    sum->amount += part.amount;
    sum->variance += part.variance;
}

static void count_for(const struct side *side, struct table_row *row, bool is_self) {
    if (is_self)
        add_count(&row->self[side->index], side->count);
    if (row->last_stack != side->stack_number)
        add_count(&row->total[side->index], side->count);
    row->last_stack = side->stack_number;
}

static const struct frame *frame_at(const struct side *side, size_t index) {
    return &side->frames.items[side->stack.labels[index]];
}

/* An end mark, such as [new byte[]], tells what the frame before it did. So that has the self. */
static size_t find_leaf(const struct side *side) {
    size_t last = side->stack.depth - 1;
    bool has_end_mark = side->tally.event->counts_weight && frame_at(side, last)->kind == FRAME_MARK;
    if (side->table->options->key == BY_KIND || !has_end_mark || last == FIRST_FRAME_LABEL)
        return last;
    return last - 1;
}

/* A program may give its own threads any name. */
static const char *find_service(const struct side *side) {
    const char *service = NULL;
    for (size_t i = THREAD_LABEL; i < side->stack.depth; i++) {
        if (frame_is_method(frame_at(side, i)))
            return NULL;
        if (!service)
            service = side->facts.items[side->stack.labels[i]].service;
    }
    return service;
}

/* The JVM's code counts for the compilers or the collector where it works for them; their totals have the rest too. */
static void count_frames(struct side *side) {
    const char *service = side->table->options->key == BY_KIND ? find_service(side) : NULL;
    size_t leaf = find_leaf(side);
    if (service)
        count_for(side, row_named(side->table, service), frame_at(side, leaf)->kind == FRAME_JVM);
    for (size_t i = FIRST_FRAME_LABEL; i < side->stack.depth; i++)
        if (!service || frame_at(side, i)->kind != FRAME_JVM)
            count_for(side, row_of(side, side->stack.labels[i]), i == leaf);
}

/* A caller's self is the method's own, when called from there. A callee's is its own, when called by the method. */
static void count_neighbours(struct side *side) {
    const uint32_t *labels = side->stack.labels;
    size_t leaf = find_leaf(side);
    for (size_t i = FIRST_FRAME_LABEL; i < side->stack.depth; i++) {
        if (!side->facts.items[labels[i]].is_chosen)
            continue;
        count_for(side, &side->table->method, i == leaf);
        if (side->table->options->view == VIEW_CALLERS && i > FIRST_FRAME_LABEL)
            count_for(side, row_of(side, labels[i - 1]), i >= leaf);
        else if (side->table->options->view == VIEW_CALLEES && i + 1 < side->stack.depth)
            count_for(side, row_of(side, labels[i + 1]), i + 1 == leaf);
    }
}

static void count_stack(struct side *side) {
    const struct table_options *options = side->table->options;
    if (options->key == BY_THREAD)
        count_for(side, row_of(side, side->stack.labels[THREAD_LABEL]), true);
    else if (options->key == BY_PROCESS)
        count_for(side, row_of(side, side->stack.labels[PROCESS_LABEL]), true);
    else if (options->view == VIEW_ALL)
        count_frames(side);
    else
        count_neighbours(side);
}

/* Samples come at random, so n of equal weight vary by the root of n. */
static void count_side(struct side *side, double scale) {
    const struct tally *tally = &side->tally;
    struct table_whole *whole = &side->table->wholes[side->index];
    *whole = (struct table_whole){profile_outline(side->profile)->name,
                                  tally->event,
                                  tally->total.samples,
                                  tally->last_time - tally->first_time,
                                  {0}};
    uint64_t sum = 0;
    for (size_t i = 0; i < tally->stacks.count; i++) {
        side->stack = tally_stack(tally, i, &side->path);
        side->stack_number = i * SIDE_COUNT + side->index + 1;
        sum += side->stack.weight;
        double amount = scale * (double)side->stack.weight;
        side->count.amount =
            scale == 1 ? side->stack.weight : (uint64_t)(scale * (double)sum + 0.5) - whole->total.amount;
        side->count.variance = amount * amount / (double)side->stack.count.samples;
        add_count(&whole->total, side->count);
        count_stack(side);
    }
}

/* The marks of threads and processes are no methods. */
static bool choose_method(struct side *side, const char *wanted, struct error *error) {
    AUTO_FREE struct frame *frames = must(calloc(side->frames.count + 1, sizeof *frames));
    AUTO_FREE bool *is_listed = must(calloc(side->frames.count + 1, sizeof *is_listed));
    size_t count = 0;
    for (size_t i = 0; i < side->tally.stacks.count; i++) {
        struct tally_stack stack = tally_stack(&side->tally, i, &side->path);
        for (size_t j = FIRST_FRAME_LABEL; j < stack.depth; j++) {
            if (!is_listed[stack.labels[j]])
                frames[count++] = side->frames.items[stack.labels[j]];
            is_listed[stack.labels[j]] = true;
        }
    }
    struct method_choice choice;
    if (!method_choice_make(side->profile, frames, count, wanted, &choice, error))
        return false;
    const char *name = profile_text(side->profile, method_choice_name(&choice));
    struct table_row *method = &side->table->method;
    if (method->name && strcmp(method->name, name) != 0)
        return true; /* it is another, which only ends like the profile's */
    method->name = name;
    for (size_t i = 0; i < side->frames.count; i++)
        side->facts.items[i].is_chosen = method_choice_matches(&choice, &side->frames.items[i]);
    return true;
}

/* It may have run in either profile alone. */
static bool choose_in_both(struct side *profile, struct side *base, struct error *error) {
    const struct table *table = profile->table;
    struct error in_base;
    if (choose_method(profile, table->options->method, error)) {
        if (table->has_base)
            choose_method(base, table->method.name, &in_base);
        return true;
    }
    if (!table->has_base || error->system_code != ENOENT)
        return false;
    if (choose_method(base, table->options->method, &in_base))
        return true;
    if (in_base.system_code != ENOENT)
        *error = in_base;
    return false;
}

static uint64_t size_of(const struct table_count counts[SIDE_COUNT]) {
    uint64_t now = counts[SIDE_PROFILE].amount, before = counts[SIDE_BASE].amount;
    return now > before ? now - before : before - now;
}

static int compare_rows(const void *left, const void *right, void *table) {
    const struct table_row *a = left, *b = right;
    int order = COMPARE(size_of(table_sorted_counts(table, b)), size_of(table_sorted_counts(table, a)));
    if (!order)
        order = COMPARE(size_of(b->total), size_of(a->total));
    if (!order)
        order = COMPARE(size_of(b->self), size_of(a->self));
    return order ? order : strcmp(a->name, b->name);
}

static bool tally_base(struct side *base, const struct side *profile, struct error *error) {
    base->report = comparison_options(&profile->report, profile->tally.event, base->profile);
    if (!tally_side(base, error))
        return false;
    return comparison_check(profile->tally.event, base->tally.event, error);
}

bool table_init(struct table *table, struct profile *profile, struct profile *base, const struct report_options *report,
                const struct table_options *options, struct error *error) {
    *table = (struct table){.options = options, .has_base = base != NULL};
    AUTO(side) struct side now = {.table = table, .index = SIDE_PROFILE, .profile = profile, .report = *report};
    AUTO(side) struct side before = {.table = table, .index = SIDE_BASE, .profile = base};
    if (base && !report->selection.weighs_samples)
        now.report.selection.weighs_period = true;
    if (!tally_side(&now, error))
        return false;
    if (base && !tally_base(&before, &now, error))
        return false;
    if (options->view != VIEW_ALL && !choose_in_both(&now, &before, error))
        return false;
    table->unit = amount_unit(now.tally.event, now.tally.counts_weight);
    count_side(&now, 1);
    if (base)
        count_side(&before, comparison_scale(&now.tally, &before.tally));
    if (table->rows.count)
        qsort_r(table->rows.items, table->rows.count, sizeof *table->rows.items, compare_rows, table);
    return true;
}

void table_deinit(struct table *table) {
    pool_deinit(&table->names);
    free(table->rows.items);
}
