/* Filters samples. */
#include "report/selection.h"

#include <fnmatch.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "report/event_choice.h"

bool selection_check(const struct selection_options *options, struct error *error) {
    AUTO(process_choice) struct process_choice processes = {0};
    if (options->pids && !process_choice_init(&processes, options->pids, NULL, error))
        return false;
    return !options->time || time_choice_check(options->time, error);
}

static bool choose_times(struct selection *selection, struct profile *profile, struct error *error) {
    const struct profile_outline *outline = profile_all_times(profile);
    const char *text = selection->options->time;
    if (!time_choice_init(&selection->times, text, outline, error))
        return false;
    if (!time_choice_misses(&selection->times, outline))
        return true;
    AUTO(buffer) struct buffer whole = {0};
    time_choice_append_whole(&whole, &selection->times, outline);
    const struct moment *model = &selection->times.model;
    bool is_local = moment_is_on_clock(model) && !model->has_zone;
    profile_warn(profile, "--time %s misses %s, whose samples span %s%s", text, outline->name, buffer_text(&whole),
                 is_local ? " in local time" : "");
    return true;
}

/* Unless the user says otherwise, samples are counted only if each stands for as much time as any other. */
static void prepare_cpu_time(struct selection *selection, struct profile *profile) {
    struct cpu_time *time = &selection->cpu_time;
    cpu_time_init(time, profile);
    const struct selection_options *options = selection->options;
    bool needs_weights =
        sample_intervals_differ(time->intervals) && !options->weighs_samples && !options->weighs_period;
    if (needs_weights && options->keeps_samples && !profile_outline(profile)->has_several_cpu_events)
        profile_warn(profile, "the inputs were sampled at different rates, so those with the higher rate count for too "
                              "much; --weight period corrects that");
    else if (needs_weights)
        selection->counts_weight = true;
    cpu_time_warn(time, profile);
}

static bool converts_samples(const struct selection *selection) {
    return selection->event->whole == SAMPLE_ALL_CPU && !selection->options->keeps_events;
}

bool selection_init(struct selection *selection, const struct selection_options *options, struct profile *profile,
                    struct error *error) {
    *selection = (struct selection){.options = options};
    const struct span_type *during = options->during;
    if (during && !profile_has_spans(profile, during))
        profile_warn(
            profile,
            "the recording has no such spans; either there was none, or it needs the agent option events=%s+%s",
            event_types[during->begin].name, event_types[during->end].name);
    if (options->pids && !process_choice_init(&selection->processes, options->pids, profile, error))
        return false;
    if (options->time && !choose_times(selection, profile, error))
        return false;
    frame_filter_init(&selection->frames, &options->frames, profile);
    selection->event = event_choice_make(profile, options->event, error);
    if (!selection->event)
        return false;
    selection->counts_weight = options->weighs_period || (selection->event->counts_weight && !options->weighs_samples);
    if (converts_samples(selection))
        prepare_cpu_time(selection, profile);
    if (!options->is_secondary)
        event_choice_warn_if_partial(profile, selection->event);
    return true;
}

void selection_deinit(struct selection *selection) {
    process_choice_deinit(&selection->processes);
    map_deinit(&selection->thread_matches);
    time_choice_deinit(&selection->times);
    frame_filter_deinit(&selection->frames);
    cpu_time_deinit(&selection->cpu_time);
}

/* Here all brackets may also be sets, which scripts for 0.1.0 can rely on. */
static bool takes_thread(struct selection *selection, const struct profile *profile, uint32_t name) {
    const char *glob = selection->options->thread, *text = profile_text(profile, name);
    union map_value *match = must_insert(&selection->thread_matches, name);
    if (!match->number)
        match->number = text_matches(glob, text) || !fnmatch(glob, text, 0) ? 2 : 1;
    return match->number == 2;
}

static bool takes_event(const struct selection *selection, const struct profile *profile,
                        const struct sample_event *event) {
    if (selection->event->whole == SAMPLE_ALL_CPU)
        return event->is_cpu;
    return event == selection->event || event_choice_whole(profile_outline(profile), event) == selection->event;
}

bool selection_takes(struct selection *selection, const struct profile *profile, const struct sample *sample) {
    const struct span_type *during = selection->options->during;
    return takes_event(selection, profile, sample->event) && (!during || profile_is_in_span(profile, during, sample)) &&
           time_choice_holds(&selection->times, sample->time) &&
           process_choice_holds(&selection->processes, &sample->process) &&
           (!selection->options->thread || takes_thread(selection, profile, sample->thread.name));
}

bool selection_has_filters(const struct selection_options *options) {
    return options->pids || options->thread || options->time || options->during || options->frames.glob_count;
}

struct filtered_visit {
    struct selection *selection;
    const struct profile *profile;
    const struct sample_visitor *visitor;
    bool has_seen_stack;
};

static bool wants_sample(void *argument, const struct sample *sample) {
    const struct filtered_visit *visit = argument;
    const struct sample_visitor *visitor = visit->visitor;
    if (!selection_takes(visit->selection, visit->profile, sample))
        return false;
    return !visitor->wants || visitor->wants(visitor->argument, sample);
}

static void filter_sample(void *argument, const struct sample *sample) {
    struct filtered_visit *visit = argument;
    struct frame_filter *filter = &visit->selection->frames;
    visit->has_seen_stack = true;
    if (!frame_filter_takes(filter, sample->stack))
        return;
    struct sample shown = *sample;
    if (converts_samples(visit->selection)) {
        shown.event = visit->selection->event;
        shown.weight = cpu_time_of(&visit->selection->cpu_time, sample);
    }
    if (visit->selection->options->frames.is_java_only)
        shown.stack = frame_filter_keep_java(filter, sample->stack);
    visit->visitor->visit(visit->visitor->argument, &shown);
}

void selection_visit(struct selection *selection, struct profile *profile, const struct sample_visitor *visitor) {
    struct filtered_visit visit = {.selection = selection, .profile = profile, .visitor = visitor};
    const struct sample_event *event = visitor->event ? visitor->event : selection->event;
    profile_visit(profile,
                  &(struct sample_visitor){wants_sample, filter_sample, &visit, event, visitor->prefers_stack_order});
    if (visit.has_seen_stack && !selection->options->is_secondary)
        frame_filter_warn(&selection->frames);
}
