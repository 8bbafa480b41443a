/* Filters samples. */
#include "report/selection.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/cleanup.h"
#include "report/event_choice.h"

#define SEPARATORS ", \t"

static bool parse_pids(struct selection *selection, const char *text, struct error *error) {
    for (const char *at = text; *(at += strspn(at, SEPARATORS)) || !selection->pids.count;) {
        char *end;
        unsigned long pid = strtoul(at, &end, 10);
        if (!isdigit((unsigned char)*at) || (*end && !strchr(SEPARATORS, *end)) || pid > INT32_MAX)
            return error_set(error, "--pid takes process ids joined with commas, not \"%s\"", text);
        must_insert(&selection->pids, pid)->number = 1;
        at = end;
    }
    return true;
}

/* "SECONDS[.FRACTION]", exactly. If there is none, the time is left as it is. */
static bool take_seconds(const char **at, uint64_t *time) {
    *at += strspn(*at, " ");
    if (!isdigit((unsigned char)**at))
        return true;
    uint64_t seconds = strtoull(*at, (char **)at, 10);
    *time = seconds * 1000000000;
    if (**at == '.')
        for (uint64_t unit = 100000000; isdigit((unsigned char)*++*at); unit /= 10)
            *time += unit * (uint64_t)(**at - '0');
    return seconds < UINT64_MAX / 1000000000;
}

/* "START,END", both included */
static bool take_absolute(const char **at, struct period *period) {
    *period = (struct period){0, UINT64_MAX - 1};
    if (!take_seconds(at, &period->from) || *(*at)++ != ',' || !take_seconds(at, &period->until))
        return false;
    period->until++;
    return period->from < period->until;
}

static bool take_percent(const char **at, double *share) {
    if (!isdigit((unsigned char)**at))
        return false;
    *share = strtod(*at, (char **)at) / 100;
    return **at == '%' && ++*at;
}

/* "10%-20%", "10%/2" for the second tenth, or "10%" for the first */
static bool take_relative(const char **at, struct period whole, struct period *period) {
    double from = 0, until;
    if (!take_percent(at, &until))
        return false;
    if (**at == '-') {
        from = until;
        ++*at;
        if (!take_percent(at, &until))
            return false;
    } else if (**at == '/') {
        double slice = (double)strtoul(*at + 1, (char **)at, 10);
        from = until * (slice - 1);
        until *= slice;
    }
    if (from < 0 || from >= until || until > 1.000001)
        return false;
    double length = (double)(whole.until - whole.from);
    *period = (struct period){whole.from + (uint64_t)(from * length),
                              until > 0.999999 ? UINT64_MAX : whole.from + (uint64_t)(until * length)};
    return true;
}

static bool parse_times(struct selection *selection, const char *text, struct period whole, struct error *error) {
    bool is_relative = strchr(text, '%');
    for (const char *at = text; *(at += strspn(at, is_relative ? SEPARATORS : " \t")) || !selection->times.count;) {
        struct period period;
        if (!(is_relative ? take_relative(&at, whole, &period) : take_absolute(&at, &period)))
            return error_set(error,
                             "--time takes START,END in seconds as \"perf script\" prints them, or a share such as "
                             "10%%-50%% or 10%%/2; not \"%s\"",
                             text);
        vector_push(&selection->times, period);
    }
    return true;
}

static bool parse(struct selection *selection, const struct selection_options *options, struct period whole,
                  struct error *error) {
    *selection = (struct selection){.options = options};
    if (options->pids && !parse_pids(selection, options->pids, error))
        return false;
    if (options->time)
        return parse_times(selection, options->time, whole, error);
    return true;
}

bool selection_check(const struct selection_options *options, struct error *error) {
    AUTO(selection) struct selection selection;
    return parse(&selection, options, (struct period){0}, error);
}

bool selection_init(struct selection *selection, const struct selection_options *options, struct profile *profile,
                    struct error *error) {
    const struct span_type *during = options->during;
    if (during && !profile_has_spans(profile, during))
        profile_warn(
            profile,
            "the recording has no such spans; either there was none, or it needs the agent option events=%s+%s",
            event_types[during->begin].name, event_types[during->end].name);
    const struct profile_outline *outline = profile_outline(profile);
    if (!parse(selection, options, (struct period){outline->first_time, outline->last_time}, error))
        return false;
    frame_filter_init(&selection->frames, &options->frames, profile);
    selection->event = event_choice_make(profile, options->event, error);
    if (!selection->event)
        return false;
    selection->counts_weight = options->weighs_period || (selection->event->counts_weight && !options->weighs_samples);
    return true;
}

void selection_deinit(struct selection *selection) {
    map_deinit(&selection->pids);
    map_deinit(&selection->thread_matches);
    free(selection->times.items);
    frame_filter_deinit(&selection->frames);
}

static bool takes_time(const struct selection *selection, uint64_t time) {
    vector_for_each (period, &selection->times) {
        if (period_holds(*period, time))
            return true;
    }
    return !selection->times.count;
}

static bool takes_thread(struct selection *selection, const struct profile *profile, uint32_t name) {
    const char *glob = selection->options->thread, *text = profile_text(profile, name);
    union map_value *match = must_insert(&selection->thread_matches, name);
    /* A name such as "worker[1]" is no glob for itself. */
    if (!match->number)
        match->number = !strcmp(glob, text) || !fnmatch(glob, text, 0) ? 2 : 1;
    return match->number == 2;
}

static bool takes_event(const struct selection *selection, const struct profile *profile,
                        const struct sample_event *event) {
    return event == selection->event || event_choice_whole(profile_outline(profile), event) == selection->event;
}

bool selection_takes(struct selection *selection, const struct profile *profile, const struct sample *sample) {
    const struct span_type *during = selection->options->during;
    return takes_event(selection, profile, sample->event) && (!during || profile_is_in_span(profile, during, sample)) &&
           takes_time(selection, sample->time) &&
           (!selection->pids.count || map_get(&selection->pids, sample->process.id).number) &&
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
    if (visit->selection->options->frames.is_java_only)
        shown.stack = frame_filter_keep_java(filter, sample->stack);
    visit->visitor->visit(visit->visitor->argument, &shown);
}

void selection_visit(struct selection *selection, struct profile *profile, const struct sample_visitor *visitor) {
    struct filtered_visit visit = {.selection = selection, .profile = profile, .visitor = visitor};
    profile_visit(profile, &(struct sample_visitor){wants_sample, filter_sample, &visit, selection->event});
    if (visit.has_seen_stack)
        frame_filter_warn(&selection->frames);
}
