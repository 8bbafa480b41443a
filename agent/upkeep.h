/* What the sampler's thread does besides sampling. It ends the sampling for a recorder that was killed. With the option
 * "monitored", it also writes the records that wait, and renews the files when "monitor" asks. */
#pragma once

#include "agent/instance.h"

/* For the sampler's thread, before each of its steps. */
void upkeep_step(struct agent *agent, JNIEnv *jni);

/* For an entry point: starts new files with all that is alive, for a new reader of files that have been trimmed. */
void upkeep_renew(struct agent *agent, JNIEnv *jni);
