/* Which of a profile's events a report shows. */
#pragma once

#include "profile/profile.h"

/* The event of this name. With NULL it is the one that the recording prefers, or else the first that has samples, and
 * a warning names the others. Fails, and says how to record it, for an event that was not recorded. */
const struct sample_event *event_choice_make(struct profile *profile, const char *wanted, struct error *error);

/* That choice for NULL, without the warning. */
const struct sample_event *event_choice_default(const struct profile_outline *outline);

/* The first of the events that the agent samples, or NULL. */
const struct sample_event *event_choice_first_of_agent(const struct profile_outline *outline);

/* The event that this one counts as. */
static inline const struct sample_event *event_choice_whole(const struct profile_outline *outline,
                                                            const struct sample_event *event) {
    return &outline->events[event->whole];
}
