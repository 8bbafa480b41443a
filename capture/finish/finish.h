/* Finishes a recording while all its files are still there: stack copies become plain call chains, and the names
 * that the samples need go to FILE.jvm/. */
#pragma once

#include "capture/perf/gate.h"
#include "profile/profile.h"

/* Replaces the options' input, of whose samples it keeps those that the gate let through. `facts` are records for
 * the names file. After a failure the input is as it was. */
bool finish_recording(const struct profile_options *options, const struct gate *gate, const struct buffer *facts,
                      struct error *error);
