/* Finds the JDK's own classes without the help of Java code. */
#pragma once

#include <jni.h>

/* As FindClass, for a class of the boot loader. If the class is loaded already, nothing is allocated on the Java heap.
 * After a failure an exception may be pending. */
jclass boot_class_find(JNIEnv *jni, const char *name);
