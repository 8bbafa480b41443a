/* Finds where two moments lie on a recording's clock. */
#pragma once

#include "profile/profile.h"
#include "report/moment.h"

/* Both ends are included, and the period is empty if it lies before that clock began. A time of day falls on the day
 * that brings the span nearest to the recording. The error is a phrase whose subject is the span. */
bool moment_span_locate(const struct moment *start, const struct moment *end, const struct profile_outline *outline,
                        struct period *period, struct error *error);

/* The calendar's fields for a time of the recording, in the moment's zone. */
struct tm moment_span_fields(const struct moment *moment, const struct profile_outline *outline, uint64_t time);
