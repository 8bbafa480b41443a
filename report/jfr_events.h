/* Which JFR event a sample becomes. docs/jfr.md has the table. */
#pragma once

#include "format/jfr_writer.h"
#include "report/jfr_stacks.h"

/* The type for this event's samples, or 0 if none would be true to them. Some of `lock` become JFR_THREAD_PARK. */
enum jfr_type jfr_events_type_of(const struct sample_event *event);

/* The type for a file that holds no other event, where one of another's will do. Never 0. */
enum jfr_type jfr_events_type_alone(const struct sample_event *event);

/* `type` is that of the sample's event. `start` is the file's, on the recording's clock. */
struct jfr_event jfr_events_convert(struct jfr_stacks *stacks, enum jfr_type type, const struct sample *sample,
                                    uint64_t start);
