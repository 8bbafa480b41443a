/* Readable names for what an event hands over. Each appends "?" where the JVM gives no answer, as in early phases. */
#pragma once

#include <jvmti.h>

#include "base/buffer.h"

void describe_class(struct buffer *out, jvmtiEnv *jvmti, jclass class);
void describe_object(struct buffer *out, jvmtiEnv *jvmti, JNIEnv *jni, jobject object);

/* "pkg.Class.method", with parameters if wanted. */
void describe_method(struct buffer *out, jvmtiEnv *jvmti, JNIEnv *jni, jmethodID method, bool has_parameters);

/* The source line of a bytecode index, or 0. */
uint32_t describe_line(jvmtiEnv *jvmti, jmethodID method, jlocation location);

/* "pkg.Class.field", with the class that declares it. */
void describe_field(struct buffer *out, jvmtiEnv *jvmti, JNIEnv *jni, jclass class, jfieldID field);
