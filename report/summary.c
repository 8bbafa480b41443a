/* A sample counts for its innermost Java method, together with the native and kernel code that this called. */
#include "report/summary.h"

#include <inttypes.h>

#include "base/memory.h"

enum { TOP = 5 };

struct method_count {
    uint64_t samples;
    uint32_t name;
};

struct summary {
    uint64_t samples, named, whole;
    VECTOR(struct method_count) methods; /* by name */
};

/* Its name, or 0. */
static uint32_t innermost_method(const struct stack *stack) {
    for (size_t i = 0; i < stack->depth; i++) {
        struct frame_list frames = stack->places[i]->frames;
        if (frame_is_method(&frames.items[frames.count - 1]))
            return frames.items[frames.count - 1].name;
    }
    return 0;
}

static void count_sample(void *argument, const struct sample *sample) {
    struct summary *summary = argument;
    summary->samples++;
    const struct place *leaf = sample->stack.places[0];
    summary->named += leaf->is_named && !frame_is_unnamed_interpreted(leaf->frames.items);
    summary->whole += sample->stack.is_whole;
    uint32_t name = innermost_method(&sample->stack);
    if (!name)
        return;
    struct method_count *count = vector_at(&summary->methods, name);
    count->samples++;
    count->name = name;
}

static int compare_counts(const void *left, const void *right) {
    const struct method_count *a = left, *b = right;
    return a->samples != b->samples ? COMPARE(b->samples, a->samples) : COMPARE(a->name, b->name);
}

void summary_write(FILE *out, struct profile *profile) {
    struct summary summary = {0};
    profile_visit(profile, &(struct sample_visitor){.visit = count_sample, .argument = &summary});
    double scale = summary.samples ? 100.0 / (double)summary.samples : 0;
    fprintf(out, "perf-jvm: %" PRIu64 " samples, %.1f%% named, %.1f%% with whole stacks\n", summary.samples,
            scale * (double)summary.named, scale * (double)summary.whole);
    vector_sort(&summary.methods, compare_counts);
    const struct method_count *methods = summary.methods.items;
    for (size_t i = 0; i < TOP && i < summary.methods.count && methods[i].samples; i++)
        fprintf(out, "  %5.1f%%  %s\n", scale * (double)methods[i].samples, profile_text(profile, methods[i].name));
    free(summary.methods.items);
}
