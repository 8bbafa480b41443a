/* A kind of recording that is not fully read must never pass for one that is. */
#include "profile/source/perf_survey.h"

#include "base/cleanup.h"

void perf_survey_take(struct perf_survey *survey, const struct perf_record *record) {
    enum { BY_FILTER = 1 << 15 }; /* in `misc`: the user's BPF filter dropped them */
    struct cursor body = record->body;
    uint32_t type = record->header.type;
    if (type == PERF_RECORD_LOST) {
        cursor_u64(&body); /* the event's id */
        survey->lost += cursor_u64(&body);
    } else if (type == PERF_RECORD_LOST_SAMPLES && !(record->header.misc & BY_FILTER)) {
        survey->lost_samples += cursor_u64(&body);
    } else if (type == PERF_RECORD_THROTTLE) {
        survey->throttles++;
    } else if (type > PERF_KERNEL_DEFERRED_CHAIN && type < PERF_USER_ATTRIBUTE) {
        survey->unknown_type = type;
    }
}

static bool is_without_perf(const struct perf_source *source) {
    return source->file.events.count == 1 && perf_event_is_dummy(source->file.events.items);
}

static void warn_of_damage(const struct perf_survey *survey, const struct perf_source *source) {
    struct store *store = &source->catalog->store;
    bool is_spool = source->file.has_feature[PERF_FEATURE_SPOOL];
    if (is_spool && is_without_perf(source))
        store_warn(store,
                   "%s is unfinished: \"perf-jvm record\" was killed or is still running; all that the agent has "
                   "written is used",
                   perf_source_path(source));
    else if (is_spool)
        store_warn(store,
                   "%s is unfinished: \"perf-jvm record\" was killed or is still running; all that it had is there and "
                   "is used, but it holds stack copies and needs this machine's libraries",
                   perf_source_path(source));
    else if (source->file.is_unfinished)
        store_warn(store,
                   "%s is cut: perf was killed or is still running, or the copy is incomplete; "
                   "all that is whole of it is used",
                   perf_source_path(source));
    else if (survey->has_fault)
        store_warn(store, "%s; all that comes before is used", survey->fault.text);
    if (survey->malformed)
        store_warn(store, "%s has %llu malformed samples, which are left out", perf_source_path(source),
                   (unsigned long long)survey->malformed);
}

static void warn_of_losses(const struct perf_survey *survey, struct store *store) {
    uint64_t lost = survey->lost > survey->lost_samples ? survey->lost : survey->lost_samples;
    if (lost)
        store_warn(store,
                   "perf lost %llu records (%.1f%%) because its buffers were full; record with a lower "
                   "rate (-F) or larger buffers (\"perf-jvm record --perf-arg=-m32M\", or \"perf record -m32M\")",
                   (unsigned long long)lost, store_percent(lost, lost + survey->samples));
    /* Each time, the kernel leaves out at least one sample. */
    double throttled = store_percent(survey->throttles, survey->throttles + survey->samples);
    if (throttled > STORE_NOTABLE_PERCENT)
        store_warn(store,
                   "the kernel left out at least %.0f%% of the samples, in the busiest moments, because they came too "
                   "fast; record with a lower rate (-F), or raise kernel.perf_event_max_sample_rate",
                   throttled);
}

static void warn_of_unread(const struct perf_survey *survey, const struct perf_source *source) {
    struct store *store = &source->catalog->store;
    const char *path = perf_source_path(source);
    if (source->has_trace)
        store_warn(store,
                   "%s holds a hardware trace, such as Intel PT, which is not read; turn it into samples with "
                   "\"perf inject --itrace\"",
                   path);
    if (survey->unknown_type)
        store_warn(store, "%s has records of a newer kind (%u), which are not read; use a newer perf-jvm", path,
                   survey->unknown_type);
    vector_for_each (event, &source->file.events) {
        if (event->attr.sample_type >> PERF_KERNEL_SAMPLE_FIELDS)
            store_warn(store, "the samples of %s have newer fields, which are not read; use a newer perf-jvm",
                       event->name);
    }
}

static bool happens_only_in_kernel(const struct perf_event_attr *attr) {
    bool is_scheduling = attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES || attr->config == PERF_COUNT_SW_CPU_MIGRATIONS;
    return attr->type == PERF_TYPE_TRACEPOINT || (attr->type == PERF_TYPE_SOFTWARE && is_scheduling);
}

static const char *explain_no_samples(const struct perf_survey *survey, const struct perf_source *source) {
    const struct perf_event *event = source->file.events.items;
    const char *cause =
        perf_event_is_clock(event) || event->attr.type == PERF_TYPE_HARDWARE
            ? "nothing that was recorded used a processor for long enough; record for longer, or under load"
            : "its event did not happen often enough; record for longer, or each one, with /period=1/ after its name";
    if (saved_names_fact(&source->resolver.saved, NAMES_FACT_NEVER_STARTED))
        cause =
            "the program never reached the point of start=; check its spelling, and give the class with its package";
    else if (is_without_perf(source))
        cause = "perf took none, and no JVM had an agent that took its own";
    else if (event->attr.exclude_kernel && happens_only_in_kernel(&event->attr))
        cause = "its event happens in the kernel, which perf did not look into; " PERF_SOURCE_KERNEL_CURE;
    else if (survey->lost || survey->lost_samples || survey->malformed || survey->has_fault || source->has_trace)
        cause = "none could be read, as the other warnings say";
    return cause;
}

void perf_survey_warn(const struct perf_survey *survey, struct perf_source *source) {
    if (!source->options->round)
        warn_of_damage(survey, source);
    warn_of_losses(survey, &source->catalog->store);
    warn_of_unread(survey, source);
    if (!survey->samples)
        source->why_no_samples = explain_no_samples(survey, source);
}

void perf_survey_warn_if_empty(const struct perf_source *source) {
    bool has_agents_events = false;
    vector_for_each (event, &source->catalog->events) {
        has_agents_events |= event->counts_weight;
    }
    bool was_never_on = saved_names_fact(&source->resolver.saved, NAMES_FACT_NEVER_STARTED);
    bool may_be_idle = source->options->round;
    if (source->why_no_samples && !may_be_idle && (!has_agents_events || was_never_on))
        store_warn(&source->catalog->store, "%s has no samples: %s", perf_source_path(source), source->why_no_samples);
}
