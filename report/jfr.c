/* Samples come in no order, but readers choose chunks by their times. So all events are sorted before any is written.
 * Memory follows distinct stacks, not samples. */
#include "report/jfr.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "report/event_choice.h"
#include "report/jfr_events.h"
#include "report/jfr_sorter.h"

enum { MOST_EVENTS_IN_MEMORY = 1 << 20 };

struct jfr_export {
    struct profile *profile;
    struct selection_options filters;
    struct selection selection;
    struct jfr_constants constants;
    struct jfr_stacks stacks;
    struct jfr_sorter sorter;
    uint64_t start;     /* on the recording's clock */
    enum jfr_type type; /* for the samples that are being visited */
    struct tally_count counts[JFR_TYPE_COUNT];
    bool has_samples;
    const struct sample_event *cpu_event; /* the one that is written as execution samples, or NULL */
};

static void jfr_export_deinit(struct jfr_export *export) {
    selection_deinit(&export->selection);
    jfr_constants_deinit(&export->constants);
    jfr_stacks_deinit(&export->stacks);
    jfr_sorter_deinit(&export->sorter);
}

static void add_event(struct jfr_export *export, const struct jfr_event *event) {
    export->counts[event->type].samples++;
    export->counts[event->type].period += event->amount;
    jfr_sorter_add(&export->sorter, event);
}

static void add_sample(void *argument, const struct sample *sample) {
    struct jfr_export *export = argument;
    struct jfr_event event = jfr_events_convert(&export->stacks, export->type, sample, export->start);
    add_event(export, &event);
    export->has_samples = true;
}

static void add_samples(struct jfr_export *export, const struct sample_event *event) {
    export->type = jfr_events_type_alone(event);
    if (export->type == JFR_EXECUTION_SAMPLE)
        export->cpu_event = event;
    export->selection.event = event;
    selection_visit(&export->selection, export->profile,
                    &(struct sample_visitor){.visit = add_sample, .argument = export});
}

static void add_pauses(struct jfr_export *export, const struct sample_process *jvm) {
    const struct profile_outline *outline = profile_outline(export->profile);
    const struct span_type *type = span_type_named("gc");
    AUTO_FREE char *name = must_format("GC pause in %s", profile_text(export->profile, jvm->title));
    struct jfr_event event = {.type = JFR_GC_PAUSE, .name = jfr_constants_symbol(&export->constants, name)};
    struct period pause = {0, export->start};
    while (profile_next_span(export->profile, type, jvm->number, &pause) && pause.from <= outline->last_time) {
        if (pause.from < export->start || !time_choice_holds(&export->selection.times, pause.from))
            continue;
        event.ticks = pause.from - export->start;
        event.amount = period_length(pause);
        add_event(export, &event);
    }
}

static void add_all_events(struct jfr_export *export) {
    const struct profile_outline *outline = profile_outline(export->profile);
    for (const struct sample_event *event = NULL; (event = event_choice_next(outline, event));) {
        if (jfr_events_type_of(event))
            add_samples(export, event);
        else if (event->sample_count)
            profile_warn(export->profile,
                         "the event %s is left out, because JFR has no type for it; --event %s writes it alone",
                         event->name, event->name);
    }
    for (size_t i = 0; i < outline->jvm_count; i++)
        if (process_choice_holds(&export->selection.processes, &outline->jvms[i]))
            add_pauses(export, &outline->jvms[i]);
}

static bool has_event_with_type(const struct profile_outline *outline) {
    for (size_t i = 0; i < outline->event_count; i++)
        if (jfr_events_type_of(&outline->events[i]))
            return true;
    return false;
}

/* One selection serves all events, so that a glob is reported only if it fits a frame of none. */
static bool collect_events(struct jfr_export *export, struct error *error) {
    const struct profile_outline *outline = profile_outline(export->profile);
    bool is_one_event = export->filters.event || !has_event_with_type(outline);
    if (!is_one_event)
        export->filters.event = outline->joins_cpu ? "cpu" : event_choice_default(outline)->name;
    export->filters.is_secondary = true;
    if (!selection_init(&export->selection, &export->filters, export->profile, error))
        return false;
    if (!is_one_event) {
        add_all_events(export);
        return true;
    }
    event_choice_warn_if_partial(export->profile, export->selection.event);
    add_samples(export, export->selection.event);
    return true;
}

static void warn_of_lacks(const struct jfr_export *export) {
    struct profile *profile = export->profile;
    const struct profile_outline *outline = profile_outline(profile);
    if (export->selection.frames.verdicts.count)
        frame_filter_warn(&export->selection.frames);
    if (!export->has_samples)
        profile_warn(profile, "no sample of %s matches the flags", outline->name);
    if (!outline->has_wall_clock)
        profile_warn(profile,
                     "%s does not say when it was made, so its events are dated from the start of 1970; record with "
                     "\"perf-jvm record\", or to a file with \"perf record -k1\"",
                     outline->name);
    if (sample_intervals_differ(export->selection.cpu_time.intervals))
        profile_warn(profile, "the inputs were sampled at different rates, and a CPU sample has no weight in JFR, so "
                              "those with the higher rate count for too much; write a file for each rate");
    if (export->cpu_event && export->filters.weighs_period)
        profile_warn(profile, "--weight period has no effect on %s, whose samples have no weight in JFR",
                     export->cpu_event->name);
}

static void write_interval(struct jfr_writer *writer, enum jfr_type type, const char *name, uint64_t nanoseconds) {
    AUTO_FREE char *value = must_format("%" PRIu64, nanoseconds);
    jfr_writer_add_setting(writer, type, name, value);
}

/* "event", "interval" and "wall" are async-profiler's settings, which tell a reader what a sample stands for. */
static void write_settings(const struct jfr_export *export, struct jfr_writer *writer) {
    for (enum jfr_type type = 0; type < JFR_TYPE_COUNT; type++)
        if (export->counts[type].samples)
            jfr_writer_add_setting(writer, type, "enabled", "true");
    struct tally_count cpu = export->counts[JFR_EXECUTION_SAMPLE];
    if (cpu.samples)
        jfr_writer_add_setting(writer, JFR_EXECUTION_SAMPLE, "event",
                               export->cpu_event->is_cpu ? "cpu" : export->cpu_event->name);
    if (cpu.samples && !strcmp(export->cpu_event->unit, "nanoseconds"))
        write_interval(writer, JFR_EXECUTION_SAMPLE, "interval", cpu.period / cpu.samples);
    if (export->counts[JFR_WALL_CLOCK_SAMPLE].samples)
        write_interval(writer, JFR_EXECUTION_SAMPLE, "wall", JFR_WALL_INTERVAL);
}

static bool write_event(void *writer, const struct jfr_event *event, struct error *error) {
    return jfr_writer_add(writer, event, error);
}

bool jfr_write(FILE *out, struct profile *profile, const struct report_options *options, size_t chunk_size,
               struct error *error) {
    const struct profile_outline *outline = profile_outline(profile);
    AUTO(jfr_export)
    struct jfr_export export = {
        .profile = profile,
        .filters = options->selection,
        .stacks = {.profile = profile, .options = options, .constants = &export.constants},
        .sorter = {.most_held = MOST_EVENTS_IN_MEMORY},
        .start = outline->first_time,
    };
    if (!collect_events(&export, error))
        return false;
    warn_of_lacks(&export);

    bool is_dated = outline->has_wall_clock && outline->sample_count && export.start != UINT64_MAX;
    AUTO(jfr_writer) struct jfr_writer writer;
    jfr_writer_init(&writer, out, &export.constants, is_dated ? export.start + outline->wall_clock_offset : 0,
                    chunk_size);
    write_settings(&export, &writer);
    if (!jfr_sorter_drain(&export.sorter, write_event, &writer, error))
        return false;
    return jfr_writer_finish(&writer, error);
}
