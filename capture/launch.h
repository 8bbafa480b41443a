/* Records a command, with the agent in every JVM that it starts. */
#pragma once

#include "capture/recorder.h"

/* Both set `status` as a shell would, also if the command cannot be run. The first runs nothing. */
bool launch_check(struct recorder *recorder, char **command, int *status, struct error *error);
bool launch_record(struct recorder *recorder, char **command, int *status, struct error *error);
