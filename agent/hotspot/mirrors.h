/* Leads from a java.lang.Class to HotSpot's InstanceKlass. */
#pragma once

#include "agent/hotspot/class_walk.h"

typedef jlong JNICALL mirrors_getter(JNIEnv *jni, jobject unsafe, jobject object, jlong offset);

/* The members are private. A zeroed struct may be given to deinit. */
struct mirrors {
    mirrors_getter *get_long;
    jobject unsafe; /* a global reference */
    jlong offset;
};

/* The JVM must be up, and the layout started. It calls one Java method. False if this JVM is not as expected. */
bool mirrors_init(struct mirrors *mirrors, const struct vm *vm, const struct class_layout *layout, jvmtiEnv *jvmti,
                  JNIEnv *jni);
void mirrors_deinit(struct mirrors *mirrors, JNIEnv *jni);

/* The class must be neither an array's nor a primitive's. 0 if the JVM gives no answer. */
static inline uintptr_t mirrors_klass(const struct mirrors *mirrors, JNIEnv *jni, jclass class) {
    return (uintptr_t)mirrors->get_long(jni, mirrors->unsafe, class, mirrors->offset);
}
