/* What all comparisons of a profile with an earlier one, its base, have in common. */
#pragma once

#include "report/tally.h"

/* Where one has cycles and the other a clock, it makes "cpu" mean CPU time in both, if that can be known. Call it
 * before either is read. `event` is the one that the user named, or NULL. */
void comparison_match_cpu(struct profile *profile, struct profile *base, const char *event);

/* The options with which to read the base, once the profile has been read for this event. Process ids and times are
 * those of one recording, so they do not apply to another. */
struct report_options comparison_options(const struct report_options *options, const struct sample_event *event,
                                         const struct profile *base);

/* Fails unless the two measure the same thing. */
bool comparison_check(const struct sample_event *event, const struct sample_event *base_event, struct error *error);

/* What the base's counts are multiplied by, so that one stands for as much as one of the profile's. */
double comparison_scale(const struct tally *tally, const struct tally *base);
