/* A sample counts for its innermost Java method, together with the native and kernel code that this called. */
#include "report/summary.h"

#include <inttypes.h>

#include "base/cleanup.h"

enum { TOP = 5 };

struct method_count {
    uint64_t samples;
    uint32_t name;
};

/* Its name, or 0. */
static uint32_t innermost_method(const struct profile_sample *sample) {
    vector_for_each (location, &sample->stack) {
        const struct frame *frame = &(*location)->frames.items[(*location)->frames.count - 1];
        if (frame->kind <= FRAME_INTERPRETED)
            return frame->name;
    }
    return 0;
}

static int compare_counts(const void *left, const void *right) {
    const struct method_count *a = left, *b = right;
    return a->samples != b->samples ? COMPARE(b->samples, a->samples) : COMPARE(a->name, b->name);
}

void summary_write(FILE *out, struct profile *profile) {
    VECTOR(struct method_count) methods = {0};
    uint64_t samples = 0, named = 0, whole = 0;
    AUTO(profile_scan) struct profile_scan scan;
    for (profile_scan_init(&scan, profile, "resolving"); profile_scan_next(&scan);) {
        if (!scan.is_sample)
            continue;
        profile_scan_resolve(&scan);
        samples++;
        named += scan.sample.stack.items[0]->is_named;
        whole += scan.sample.is_whole;
        uint32_t name = innermost_method(&scan.sample);
        struct method_count *count = vector_at(&methods, name);
        *count = (struct method_count){count->samples + (name != 0), name};
    }
    double scale = samples ? 100.0 / (double)samples : 0;
    fprintf(out, "perf-jvm: %" PRIu64 " samples, %.1f%% named, %.1f%% with whole stacks\n", samples,
            scale * (double)named, scale * (double)whole);
    vector_sort(&methods, compare_counts);
    for (size_t i = 0; i < TOP && i < methods.count && methods.items[i].samples; i++)
        fprintf(out, "  %5.1f%%  %s\n", scale * (double)methods.items[i].samples,
                profile_text(profile, methods.items[i].name));
    free(methods.items);
}
