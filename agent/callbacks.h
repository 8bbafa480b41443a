/* The callbacks of the agent's own JVMTI environment, and what makes up for events that it could not hear. */
#pragma once

#include "agent/instance.h"

/* False if the JVM refuses an event. `jni` is NULL at start-up. */
bool callbacks_listen(struct agent *agent, JNIEnv *jni);

/* Once the JVM is up: writes the threads, classes and code that were there before. */
void callbacks_catch_up(struct agent *agent, JNIEnv *jni);
void callbacks_catch_up_on_threads(struct agent *agent, JNIEnv *jni);

/* Once the JVM is up: if the method table is on, fills it and keeps it current. */
void callbacks_start_method_table(struct agent *agent, JNIEnv *jni);

/* Before the files are closed: ends the sampling, and writes what the JVM has not yet reported. */
void callbacks_flush(struct agent *agent, JNIEnv *jni);
