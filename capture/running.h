/* Records a JVM that is already running. */
#pragma once

#include "capture/recorder.h"

/* Until the JVM ends, a signal comes, or the time is up; 0 is no limit. */
bool running_record(struct recorder *recorder, pid_t pid, double seconds, struct error *error);
