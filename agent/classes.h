/* Visits the classes that were prepared before the agent could hear of them. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>

/* False also for an array or a primitive. */
bool classes_is_prepared(jvmtiEnv *jvmti, jclass class);

typedef void classes_visitor(void *argument, JNIEnv *jni, jclass class);

void classes_for_each(jvmtiEnv *jvmti, JNIEnv *jni, classes_visitor *visit, void *argument);
