/* The steps by which a new agent gets to know its JVM. */
#pragma once

#include "agent/instance.h"

/* A JVMTI environment with the capabilities that the code log needs, or NULL. */
jvmtiEnv *setup_connect(JavaVM *vm);

/* Switches on what `unwind` and `interpreter` ask for. */
void setup_stacks(struct agent *agent, const struct agent_options *options);

/* The same for `pauses`, and notes the wishes for samples, which then need sampling_callbacks_settle. */
void setup_sampling(struct agent *agent, const struct agent_request *request, const struct agent_options *options);

void setup_write_facts(struct agent *agent);

/* Writes what was there before the agent. */
void setup_after_attach(struct agent *agent, JNIEnv *jni);
