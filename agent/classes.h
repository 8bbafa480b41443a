/* Visits the classes that were prepared before the agent could hear of them. */
#pragma once

#include <jvmti.h>

typedef void classes_visitor(void *argument, JNIEnv *jni, jclass class);

void classes_for_each(jvmtiEnv *jvmti, JNIEnv *jni, classes_visitor *visit, void *argument);
