/* "cpu" is whichever event of perf's measures CPU time, or all of them if the inputs differ. All others go by their
 * names. */
#include "report/event_choice.h"

#include <strings.h>

#include "base/buffer.h"
#include "base/cleanup.h"

static const struct {
    const char *name, *cure;
} cures[] = {
    {"cpu", "\"perf-jvm record -e cpu\", which needs perf"},
    {"wall", "\"perf-jvm record -e wall\""},
    {"lock", "\"perf-jvm record -e lock\""},
    {"lock-holder", "\"perf-jvm record -e lock\""},
    {"alloc", "\"perf-jvm record -e alloc\", on JDK 11 or later"},
    {"live", "\"perf-jvm record -e live\", on JDK 11 or later"},
};

/* perf adds modifiers to a name that it falls back on, as in "cpu-clock:ppp", "cpu_atom/cycles/P" and
 * "cpu_atom/cycles:u/". */
static bool is_named(const char *name, const char *wanted, bool allows_modifiers) {
    if (!allows_modifiers)
        return !strcasecmp(name, wanted);
    size_t length = strlen(wanted);
    if (length && wanted[length - 1] == '/')
        length--;
    return !strncasecmp(name, wanted, length) && (!name[length] || strchr(":/,", name[length]));
}

static const struct sample_event *find_by_name(const struct profile_outline *outline, const char *wanted,
                                               bool allows_modifiers) {
    for (const struct sample_event *event = outline->events; event < outline->events + outline->event_count; event++) {
        if (is_named(event_choice_whole(outline, event)->name, wanted, allows_modifiers))
            return event_choice_whole(outline, event);
        if (is_named(event->name, wanted, allows_modifiers))
            return event;
    }
    return NULL;
}

/* What a report shows for this event, unless the user has named it. */
static const struct sample_event *shown_as(const struct profile_outline *outline, const struct sample_event *event) {
    return event->is_cpu && outline->joins_cpu ? &outline->all_cpu : event_choice_whole(outline, event);
}

const struct sample_event *event_choice_cpu(const struct profile_outline *outline) {
    for (size_t i = 0; i < outline->event_count; i++)
        if (outline->events[i].is_cpu)
            return shown_as(outline, &outline->events[i]);
    return NULL;
}

static const struct sample_event *find_event(const struct profile_outline *outline, const char *wanted) {
    const struct sample_event *event = strcasecmp(wanted, "cpu") ? NULL : event_choice_cpu(outline);
    if (!event)
        event = find_by_name(outline, wanted, false);
    return event ? event : find_by_name(outline, wanted, true);
}

const struct sample_event *event_choice_first_of_agent(const struct profile_outline *outline) {
    for (size_t i = 0; i < outline->event_count; i++)
        if (outline->events[i].counts_weight)
            return &outline->events[i];
    return NULL;
}

/* Among perf's events alone, one with no samples is passed over. Beside the agent's it is not, or the unit of a result
 * would depend on how busy the program was. */
const struct sample_event *event_choice_default(const struct profile_outline *outline) {
    const struct sample_event *agents = event_choice_first_of_agent(outline);
    const struct sample_event *preferred =
        outline->preferred_event ? find_event(outline, outline->preferred_event) : NULL;
    if (preferred && preferred->is_cpu && outline->joins_cpu)
        preferred = &outline->all_cpu;
    if (preferred && (preferred->sample_count || agents))
        return preferred;
    for (size_t i = 0; i < outline->event_count; i++)
        if (shown_as(outline, &outline->events[i])->sample_count)
            return shown_as(outline, &outline->events[i]);
    return agents ? event_choice_whole(outline, agents) : shown_as(outline, outline->events);
}

const struct sample_event *event_choice_next(const struct profile_outline *outline, const struct sample_event *last) {
    if (!last && outline->joins_cpu)
        return &outline->all_cpu;
    size_t start = last && last != &outline->all_cpu ? last->whole + 1 : 0;
    for (size_t i = start; i < outline->event_count; i++)
        if (shown_as(outline, &outline->events[i]) == &outline->events[i])
            return &outline->events[i];
    return NULL;
}

/* Returns how many they are. */
static size_t list_sampled_events(const struct profile_outline *outline, struct buffer *names) {
    size_t count = 0;
    for (const struct sample_event *event = NULL; (event = event_choice_next(outline, event));) {
        if (!event->sample_count)
            continue;
        buffer_printf(names, "%s%s", count ? ", " : "", event->name);
        count++;
    }
    return count;
}

bool event_choice_has_own_name(struct profile *profile, const struct sample_event *event) {
    if (find_event(profile_outline(profile), event->name) == event)
        return true;
    if (event->sample_count)
        profile_warn(profile, "a second event with the name %s is left out", event->name);
    return false;
}

void event_choice_warn_if_partial(struct profile *profile, const struct sample_event *event) {
    const struct profile_outline *outline = profile_outline(profile);
    if (event->pack_count == outline->pack_count)
        return;
    AUTO(buffer) struct buffer names = {0};
    if (!list_sampled_events(outline, &names))
        return;
    profile_warn(profile, "the event %s is in only %zu of the %zu inputs; together they have %s", event->name,
                 event->pack_count, outline->pack_count, buffer_text(&names));
}

static void explain_missing(const struct profile_outline *outline, const char *wanted, struct error *error) {
    AUTO(buffer) struct buffer rest = {0};
    if (!list_sampled_events(outline, &rest))
        buffer_append_text(&rest, "none");
    for (size_t i = 0; i < ARRAY_LENGTH(cures); i++)
        if (!strcasecmp(wanted, cures[i].name))
            buffer_printf(&rest, "; record %s with %s", cures[i].name, cures[i].cure);
    error_format(error, 0, "%s has no event \"%s\"; it has samples of %s", outline->name, wanted, buffer_text(&rest));
}

const struct sample_event *event_choice_make(struct profile *profile, const char *wanted, struct error *error) {
    const struct profile_outline *outline = profile_outline(profile);
    if (wanted) {
        const struct sample_event *event = find_event(outline, wanted);
        if (!event)
            explain_missing(outline, wanted, error);
        return event;
    }
    const struct sample_event *event = event_choice_default(outline);
    AUTO(buffer) struct buffer names = {0};
    size_t sampled = list_sampled_events(outline, &names);
    if (sampled > (event->sample_count ? 1 : 0))
        profile_warn(profile, "using the event %s; choose among %s with --event", event->name, buffer_text(&names));
    return event;
}
