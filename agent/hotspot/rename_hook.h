/* Hears of threads' renames, for which JVMTI has no event, by standing in for Thread.setNativeName. The JDK calls that
 * for each rename of a started thread; from JDK 19 only if the thread renames itself. */
#pragma once

#include "agent/hotspot/vm.h"

typedef void JNICALL rename_function(JNIEnv *jni, jobject thread, jstring name);

/* For the entry points and VMInit, which take turns. False if this JVM is not as expected; no hook is then set. */
bool rename_hook_set(const struct vm *vm, JNIEnv *jni, rename_function *hook);

/* Only after it was set. A call that has begun still goes through the hook. */
void rename_hook_clear(JNIEnv *jni);

/* The hook must call this: it does what the JVM would have done. */
void rename_hook_pass_on(JNIEnv *jni, jobject thread, jstring name);
