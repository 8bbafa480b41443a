/* Records a command, with the agent in every JVM that it starts. */
#pragma once

#include "capture/recorder.h"

/* Sets `status` as a shell would, also if the command could not be run. */
bool launch_record(struct recorder *recorder, char **command, int *status, struct error *error);
