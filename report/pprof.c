/* A location is a compiled method with those inlined into it, by name and line, so that two runs merge. */
#include "report/pprof.h"

#include "base/cleanup.h"
#include "format/pprof_writer.h"

struct exporter {
    const struct profile *profile;
    const struct report_options *options;
    struct pprof_writer writer;
    struct pool functions, locations; /* by what makes each distinct; the id is the number plus one */
    VECTOR(uint32_t) names;           /* of each location's outermost frame, by its id */
    VECTOR(struct pprof_line) lines;
    struct buffer scratch;
};

static void exporter_deinit(struct exporter *exporter) {
    pprof_writer_deinit(&exporter->writer);
    pool_deinit(&exporter->functions);
    pool_deinit(&exporter->locations);
    free(exporter->names.items);
    free(exporter->lines.items);
    buffer_deinit(&exporter->scratch);
}

static uint32_t function_id(struct exporter *exporter, const struct frame *frame) {
    struct buffer *key = &exporter->scratch;
    buffer_clear(key);
    tally_append_name(key, exporter->profile, exporter->options, frame);
    buffer_append_byte(key, 0);
    buffer_append(key, &frame->file, sizeof frame->file);
    size_t known = exporter->functions.entries.count;
    uint32_t id = pool_add(&exporter->functions, key->data, key->size) + 1;
    if (id > known)
        pprof_add_function(&exporter->writer, id, buffer_text(key), profile_text(exporter->profile, frame->file));
    return id;
}

static void label(void *report, struct frame_list frames, struct tally_labels *labels) {
    struct exporter *exporter = report;
    exporter->lines.count = 0;
    for (size_t i = frames.count; i--;)
        vector_push(&exporter->lines,
                    (struct pprof_line){function_id(exporter, &frames.items[i]), frames.items[i].line});
    size_t known = exporter->locations.entries.count;
    uint32_t id = pool_add(&exporter->locations, exporter->lines.items, frames.count * sizeof(struct pprof_line)) + 1;
    if (id > known) {
        pprof_add_location(&exporter->writer, id, exporter->lines.items, frames.count);
        *vector_at(&exporter->names, id) = frames.items[0].name;
    }
    vector_push(labels, id);
}

static struct pprof_summary summarize(const struct profile *profile, const struct tally *tally) {
    const struct profile_outline *outline = profile_outline(profile);
    bool has_start = outline->has_wall_clock && tally->total.samples;
    return (struct pprof_summary){
        .period_type = tally->event->quantity,
        .period_unit = tally->event->unit,
        .prefers_period = tally->counts_weight,
        .period = tally->total.samples ? tally->total.period / tally->total.samples : 0,
        .start_ns = has_start ? tally->first_time + outline->wall_clock_offset : 0,
        .duration_ns = tally->last_time - tally->first_time,
    };
}

bool pprof_write(FILE *out, struct profile *profile, const struct report_options *options, struct error *error) {
    AUTO(exporter) struct exporter exporter = {.profile = profile, .options = options};
    pprof_writer_init(&exporter.writer, fileno(out));
    AUTO(tally) struct tally tally;
    if (!tally_init(&tally, profile, options, true, label, &exporter, error))
        return false;
    size_t roots = options->by_thread ? 1 : 2; /* the process and the thread are labels */
    AUTO(label_path) struct label_path path = {0};
    for (size_t i = 0; i < tally.stacks.count; i++) {
        struct tally_stack stack = tally_stack(&tally, i, &path);
        struct pprof_label labels[] = {{"process", profile_text(profile, *vector_at(&exporter.names, stack.labels[0]))},
                                       {"thread", profile_text(profile, *vector_at(&exporter.names, stack.labels[1]))},
                                       {0}};
        pprof_add_sample(&exporter.writer, stack.labels + roots, stack.depth - roots, stack.count.samples,
                         stack.count.period, labels);
    }
    struct pprof_summary summary = summarize(profile, &tally);
    return pprof_writer_finish(&exporter.writer, &summary, error);
}
