/* A sample counts for one Java method, together with all that this called. */
#include "report/summary.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "report/event_choice.h"

enum { PERFS_ROWS = 5, AGENTS_ROWS = 3 };

struct row {
    uint64_t amount;
    uint32_t method, mark; /* names; the mark may be 0 */
};

struct table {
    uint64_t total;
    struct map indexes; /* by method and mark: the row's, plus one */
    VECTOR(struct row) rows;
};

struct summary {
    const struct profile *profile;
    struct table perfs; /* in samples, of all its events */
    uint64_t named, whole;
    VECTOR(struct table) agents; /* in weight, by the event's index */
};

static void table_deinit(struct table *table) {
    map_deinit(&table->indexes);
    free(table->rows.items);
}

static void summary_deinit(struct summary *summary) {
    table_deinit(&summary->perfs);
    vector_for_each (table, &summary->agents) {
        table_deinit(table);
    }
    free(summary->agents.items);
}

static void add_to_table(struct table *table, struct row part) {
    table->total += part.amount;
    if (!part.method)
        return;
    union map_value *index = must_insert(&table->indexes, (uint64_t)part.method << 32 | part.mark);
    if (!index->number) {
        vector_push(&table->rows, (struct row){0, part.method, part.mark});
        index->number = table->rows.count;
    }
    vector_at(&table->rows, index->number - 1)->amount += part.amount;
}

/* Its name, or 0. */
static uint32_t innermost_method(const struct stack *stack) {
    for (size_t i = 0; i < stack->depth; i++) {
        struct frame_list frames = stack->places[i]->frames;
        if (frame_is_method(&frames.items[frames.count - 1]))
            return frames.items[frames.count - 1].name;
    }
    return 0;
}

static bool is_jdks(const char *method) {
    static const char *const packages[] = {"java.", "jdk.", "sun."};
    for (size_t i = 0; i < ARRAY_LENGTH(packages); i++)
        if (!strncmp(method, packages[i], strlen(packages[i])))
            return true;
    return false;
}

/* Every wait ends in one of a few methods of the JDK, so the program's own says more, if there is one. */
static uint32_t innermost_own_method(const struct profile *profile, const struct stack *stack) {
    for (size_t i = 0; i < stack->depth; i++) {
        struct frame_list frames = stack->places[i]->frames;
        for (size_t j = frames.count; j--;) {
            const struct frame *frame = &frames.items[j];
            bool is_known = frame_is_method(frame) && !frame_is_unnamed_interpreted(frame);
            if (is_known && !is_jdks(profile_text(profile, frame->name)))
                return frame->name;
        }
    }
    return innermost_method(stack);
}

static void count_perfs(struct summary *summary, const struct sample *sample) {
    const struct place *leaf = sample->stack.places[0];
    summary->named += leaf->is_named && !frame_is_unnamed_interpreted(leaf->frames.items);
    summary->whole += sample->stack.is_whole;
    add_to_table(&summary->perfs, (struct row){.amount = 1, .method = innermost_method(&sample->stack)});
}

static void count_agents(struct summary *summary, const struct sample *sample) {
    struct frame_list leaf = sample->stack.places[0]->frames;
    const struct frame *end = &leaf.items[leaf.count - 1];
    struct row part = {.amount = sample->weight,
                       .method = innermost_own_method(summary->profile, &sample->stack),
                       .mark = end->kind == FRAME_MARK ? end->name : 0};
    add_to_table(vector_at(&summary->agents, sample->event->whole), part);
}

static void count_sample(void *summary, const struct sample *sample) {
    if (sample->event->counts_weight)
        count_agents(summary, sample);
    else
        count_perfs(summary, sample);
}

static int compare_rows(const void *left, const void *right) {
    const struct row *a = left, *b = right;
    if (a->amount != b->amount)
        return COMPARE(b->amount, a->amount);
    return a->method != b->method ? COMPARE(a->method, b->method) : COMPARE(a->mark, b->mark);
}

static double percent_of(const struct table *table, uint64_t part) {
    return table->total ? 100.0 * (double)part / (double)table->total : 0;
}

static void write_rows(FILE *out, const struct profile *profile, struct table *table, size_t most) {
    vector_sort(&table->rows, compare_rows);
    for (size_t i = 0; i < most && i < table->rows.count; i++) {
        const struct row *row = &table->rows.items[i];
        fprintf(out, "  %5.1f%%  %s%s%s\n", percent_of(table, row->amount), profile_text(profile, row->method),
                row->mark ? " " : "", profile_text(profile, row->mark));
    }
}

static void write_perfs(FILE *out, struct summary *summary) {
    struct table *table = &summary->perfs;
    fprintf(out, "perf-jvm: %" PRIu64 " samples, %.1f%% named, %.1f%% with whole stacks\n", table->total,
            percent_of(table, summary->named), percent_of(table, summary->whole));
    write_rows(out, summary->profile, table, PERFS_ROWS);
}

static void write_agents(FILE *out, const struct profile *profile, const struct sample_event *event,
                         struct table *table) {
    if (!table->total)
        fprintf(out, "perf-jvm: %s: no samples\n", event->name);
    else if (!strcmp(event->unit, "bytes"))
        fprintf(out, "perf-jvm: %s: %.1f MB\n", event->name, (double)table->total / (1 << 20));
    else
        fprintf(out, "perf-jvm: %s: %.3f s\n", event->name, (double)table->total / 1e9);
    write_rows(out, profile, table, AGENTS_ROWS);
}

void summary_write(FILE *out, struct profile *profile) {
    AUTO(summary) struct summary summary = {.profile = profile};
    profile_visit(profile, &(struct sample_visitor){.visit = count_sample, .argument = &summary});
    const struct profile_outline *outline = profile_outline(profile);
    if (summary.perfs.total || !event_choice_first_of_agent(outline))
        write_perfs(out, &summary);
    for (size_t i = 0; i < outline->event_count; i++)
        if (outline->events[i].counts_weight)
            write_agents(out, profile, &outline->events[i], vector_at(&summary.agents, i));
}
