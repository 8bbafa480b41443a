/* One pass finds the totals, and then each event gets the first rows of its table. */
#include "report/summary.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "report/amount.h"
#include "report/event_choice.h"
#include "report/table_output.h"

enum { PERFS_ROWS = 5, AGENTS_ROWS = 3, MOST_JVMS = 10 };

struct event_sum {
    uint64_t total;
    struct map origins; /* by method and end mark, to the amount */
};

struct jvm_sum {
    uint32_t title; /* 0 for a process that is no JVM */
    uint64_t samples;
};

struct summary {
    struct profile *profile;
    uint64_t samples, named, whole;  /* of perf's events */
    VECTOR(struct event_sum) events; /* by index */
    VECTOR(struct jvm_sum) jvms;     /* by the process's number */
};

static void summary_deinit(struct summary *summary) {
    vector_for_each (event, &summary->events) {
        map_deinit(&event->origins);
    }
    free(summary->events.items);
    free(summary->jvms.items);
}

static bool is_jdks(const char *method) {
    static const char *const packages[] = {"java.", "jdk.", "sun."};
    for (size_t i = 0; i < ARRAY_LENGTH(packages); i++)
        if (!strncmp(method, packages[i], strlen(packages[i])))
            return true;
    return false;
}

/* Its name, or 0. Every wait, and most allocations, end in a method of the JDK, so the program's own says more. */
static uint32_t innermost_own_method(const struct profile *profile, const struct stack *stack) {
    for (size_t i = 0; i < stack->depth; i++) {
        const struct frame *frame = stack->places[i]->frames.items;
        if (frame->kind == FRAME_JAVA && !is_jdks(profile_text(profile, frame->name)))
            return frame->name;
    }
    return 0;
}

static void count_origin(const struct summary *summary, struct event_sum *event, const struct sample *sample) {
    const struct frame *end = sample->stack.places[0]->frames.items;
    uint32_t method = innermost_own_method(summary->profile, &sample->stack);
    uint32_t mark = end->kind == FRAME_MARK ? end->name : 0;
    if (method)
        must_insert(&event->origins, (uint64_t)method << 32 | mark)->number += sample->weight;
}

static void count_sample(void *argument, const struct sample *sample) {
    struct summary *summary = argument;
    struct event_sum *event = vector_at(&summary->events, sample->event->whole);
    event->total += sample->weight;
    struct jvm_sum *jvm = vector_at(&summary->jvms, sample->process.number);
    if (sample->process.is_jvm)
        jvm->title = sample->process.title;
    if (sample->event->counts_weight) {
        count_origin(summary, event, sample);
        return;
    }
    const struct place *leaf = sample->stack.places[0];
    jvm->samples++;
    summary->samples++;
    summary->named += leaf->is_named && !frame_is_unnamed_interpreted(leaf->frames.items);
    summary->whole += sample->stack.is_whole;
}

static void write_line(FILE *out, const struct screen *screen, const char *start, const char *name) {
    AUTO(buffer) struct buffer line = {0};
    screen_append_name(&line, screen, strlen(start), name);
    fprintf(out, "%s%s\n", start, must_text(&line));
}

static int compare_jvms(const void *left, const void *right) {
    const struct jvm_sum *a = left, *b = right;
    if (!a->title || !b->title)
        return !a->title - !b->title;
    return a->samples != b->samples ? COMPARE(b->samples, a->samples) : COMPARE(a->title, b->title);
}

static void write_jvms(FILE *out, struct summary *summary, const struct screen *screen) {
    vector_sort(&summary->jvms, compare_jvms);
    size_t count = 0;
    while (count < summary->jvms.count && summary->jvms.items[count].title)
        count++;
    if (count < 2)
        return;
    fprintf(out, "perf-jvm: %zu JVMs; choose one with -p NAME or -p PID\n", count);
    for (size_t i = 0; i < count && i < MOST_JVMS; i++) {
        const struct jvm_sum *jvm = &summary->jvms.items[i];
        AUTO_FREE char *share = must_format("%6.1f%%  ", amount_percent(jvm->samples, summary->samples));
        write_line(out, screen, summary->samples ? share : "  ", profile_text(summary->profile, jvm->title));
    }
    if (count > MOST_JVMS)
        fprintf(out, "  and %zu more\n", count - MOST_JVMS);
}

static void write_rows(FILE *out, struct profile *profile, const struct sample_event *event,
                       const struct screen *screen) {
    struct table_options options = {.most_rows = event->counts_weight ? AGENTS_ROWS : PERFS_ROWS};
    AUTO(table) struct table table;
    struct error ignored; /* the event is there */
    if (table_init(&table, profile, NULL, &(struct report_options){.selection.event = event->name}, &options, &ignored))
        table_output_rows(out, &table, screen);
}

static void write_origin(FILE *out, const struct profile *profile, const struct event_sum *sum,
                         const struct screen *screen) {
    uint64_t key = 0, most = 0;
    map_for_each (slot, &sum->origins) {
        if (slot->value.number > most) {
            key = slot->key_plus_one - 1;
            most = slot->value.number;
        }
    }
    if (!most)
        return;
    AUTO_FREE char *start = must_format("%6.1f%% is from ", amount_percent(most, sum->total));
    AUTO_FREE char *name = must_format("%s%s%s", profile_text(profile, (uint32_t)(key >> 32)), (uint32_t)key ? " " : "",
                                       profile_text(profile, (uint32_t)key));
    write_line(out, screen, start, name);
}

static void write_total(FILE *out, const struct sample_event *event, uint64_t total) {
    if (!total)
        fprintf(out, "perf-jvm: %s: no samples\n", event->name);
    else if (!event->counts_weight)
        fprintf(out, "perf-jvm: %s: %" PRIu64 " samples\n", event->name, event->sample_count);
    else if (!strcmp(event->unit, "bytes"))
        fprintf(out, "perf-jvm: %s: %.1f MB\n", event->name, (double)total / (1 << 20));
    else
        fprintf(out, "perf-jvm: %s: %.3f s\n", event->name, (double)total / 1e9);
}

void summary_write(FILE *out, struct profile *profile, const struct screen *screen) {
    AUTO(summary) struct summary summary = {.profile = profile};
    profile_visit(profile, &(struct sample_visitor){.visit = count_sample, .argument = &summary});
    const struct profile_outline *outline = profile_outline(profile);
    if (summary.samples || !event_choice_first_of_agent(outline))
        fprintf(out, "perf-jvm: %" PRIu64 " samples, %.1f%% named, %.1f%% with whole stacks\n", summary.samples,
                amount_percent(summary.named, summary.samples), amount_percent(summary.whole, summary.samples));
    for (size_t i = 0; i < outline->event_count; i++) {
        const struct sample_event *event = &outline->events[i];
        const struct event_sum *sum = vector_at(&summary.events, i);
        if (event->counts_weight || (sum->total && event->sample_count != summary.samples))
            write_total(out, event, sum->total);
        if (sum->total)
            write_rows(out, profile, event, screen);
        write_origin(out, profile, sum, screen);
    }
    write_jvms(out, &summary, screen);
}
