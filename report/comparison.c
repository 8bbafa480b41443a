/* A comparison is of amounts, not of shares, or all that did not change would seem to grow when one thing shrinks. */
#include "report/comparison.h"

#include <strings.h>

#include "base/cleanup.h"
#include "report/event_choice.h"

static bool knows_cpu_time(struct profile *profile) {
    if (profile_outline(profile)->joins_cpu)
        return true;
    AUTO(cpu_time) struct cpu_time time;
    cpu_time_init(&time, profile);
    return !time.unconverted;
}

void comparison_match_cpu(struct profile *profile, struct profile *base, const char *event) {
    const struct profile_outline *outline = profile_outline(profile);
    const struct sample_event *cpu = event_choice_cpu(outline), *base_cpu = event_choice_cpu(profile_outline(base));
    bool shows_cpu = event ? !strcasecmp(event, "cpu") : event_choice_default(outline)->is_cpu;
    if (!shows_cpu || !cpu || !base_cpu || !strcmp(cpu->unit, base_cpu->unit))
        return;
    if (!knows_cpu_time(profile) || !knows_cpu_time(base))
        return;
    profile_join_cpu(profile);
    profile_join_cpu(base);
}

/* The two recordings may prefer different events. Where neither does, the base's first will do, as the same
 * measure has other names on other machines. */
static const char *event_for_base(const struct sample_event *event, const struct profile *base) {
    if (!event->counts_weight && event->whole != SAMPLE_ALL_CPU && !profile_outline(base)->preferred_event)
        return NULL;
    return event->is_cpu ? "cpu" : event->name;
}

struct report_options comparison_options(const struct report_options *options, const struct sample_event *event,
                                         const struct profile *base) {
    struct report_options for_base = *options;
    const char *pids = options->selection.pids;
    if (pids && !options->is_own_base && !pids[strspn(pids, "0123456789, \t")])
        for_base.selection.pids = NULL;
    for_base.selection.time = options->base_time;
    if (!options->selection.event)
        for_base.selection.event = event_for_base(event, base);
    return for_base;
}

bool comparison_check(const struct sample_event *event, const struct sample_event *base_event, struct error *error) {
    if (!strcmp(event->unit, base_event->unit) && event->is_cpu == base_event->is_cpu)
        return true;
    return error_set(error, "%s cannot be compared with the base's %s; record both with the same event", event->name,
                     base_event->name);
}

static double mean_weight(const struct tally *tally) {
    return (double)tally->total.period / (double)tally->total.samples;
}

double comparison_scale(const struct tally *tally, const struct tally *base) {
    if (tally->counts_weight || !tally->total.period || !base->total.period)
        return 1;
    return (base->counts_weight ? 1 : mean_weight(base)) / mean_weight(tally);
}
