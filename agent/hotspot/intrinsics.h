/* Tells whether HotSpot has code of its own for a method, which it may run in the method's place. */
#pragma once

#include <stdatomic.h>

#include "agent/hotspot/mirrors.h"

/* The members are private. A zeroed struct knows nothing, and any thread may ask it, also during init. */
struct intrinsics {
    struct class_layout layout;
    struct mirrors mirrors;
    struct vm_field id; /* of Method */
    atomic_bool is_ready;
};

/* The JVM must be up. It calls one Java method. */
void intrinsics_init(struct intrinsics *intrinsics, const struct vm *vm, jvmtiEnv *jvmti, JNIEnv *jni);

/* With a NULL `jni`, its reference stays in the JVM. */
void intrinsics_deinit(struct intrinsics *intrinsics, JNIEnv *jni);

struct intrinsics_question {
    jclass class;           /* it must be prepared */
    const char *class_name; /* with dots */
    const char *name, *descriptor;
};

/* Where HotSpot cannot be asked, any method of the JDK may be one. */
bool intrinsics_may_include(const struct intrinsics *intrinsics, JNIEnv *jni,
                            const struct intrinsics_question *question);
