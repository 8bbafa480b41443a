/* Ties the sampler's thread and its events to the running agent. */
#pragma once

#include "agent/instance.h"

extern const struct allocation_handlers sampling_callbacks_for_allocations;

/* Once the JVM is up: puts the wishes into effect, and writes what waits to be written. */
void sampling_callbacks_settle(struct agent *agent, JNIEnv *jni);

/* Before the files are closed: ends all sampling. */
void sampling_callbacks_stop(struct agent *agent, JNIEnv *jni);
