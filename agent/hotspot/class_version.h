/* HotSpot counts in each java.lang.Class how often it, or a superclass, has been redefined since it was loaded. */
#pragma once

#include <jni.h>

/* The field with that count, found from any class. NULL if there is none. */
jfieldID class_version_find_field(JNIEnv *jni, jclass any);

/* The same with no class at hand. */
jfieldID class_version_look_up_field(JNIEnv *jni);

/* A number that changes when the class itself is redefined, and for an interface also with java.lang.Object. */
jint class_version_own(JNIEnv *jni, jclass class, jfieldID field);
