/* Which of a profile's events a report shows. */
#pragma once

#include "profile/profile.h"

/* The event of this name. With NULL it is the one that the recording prefers, or else the first that has samples, and
 * a warning names the others. Fails, and says how to record it, for an event that was not recorded. */
const struct sample_event *event_choice_make(struct profile *profile, const char *wanted, struct error *error);

/* That choice for NULL, without the warning. */
const struct sample_event *event_choice_default(const struct profile_outline *outline);

/* What "cpu" stands for, or NULL. */
const struct sample_event *event_choice_cpu(const struct profile_outline *outline);

/* For a report of all events: starting from NULL, it gives each whole, or `all_cpu` for those it joins, and then NULL.
 */
const struct sample_event *event_choice_next(const struct profile_outline *outline, const struct sample_event *last);

/* Whether its name leads to it, and not to an earlier event. If not, it warns that the event is left out. */
bool event_choice_has_own_name(struct profile *profile, const struct sample_event *event);

/* Warns if some inputs do not have the event. */
void event_choice_warn_if_partial(struct profile *profile, const struct sample_event *event);

/* The first of the events that the agent samples, or NULL. */
const struct sample_event *event_choice_first_of_agent(const struct profile_outline *outline);

/* The event that this one counts as. */
static inline const struct sample_event *event_choice_whole(const struct profile_outline *outline,
                                                            const struct sample_event *event) {
    return event->whole == SAMPLE_ALL_CPU ? event : &outline->events[event->whole];
}
