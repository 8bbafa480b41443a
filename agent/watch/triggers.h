/* Decides, from an event, which counts go up and which points are reached. */
#pragma once

#include "agent/watch/watch.h"

/* Where the calling thread is. */
struct trigger {
    struct watch *watch;
    JNIEnv *jni;
    jmethodID method; /* NULL for a class event */
    jlocation location;
};

void triggers_breakpoint(const struct trigger *at);
void triggers_native_entry(const struct trigger *at);
void triggers_method_entry(const struct trigger *at);

/* `is_caught` tells whether any Java frame will catch it. */
void triggers_throw(const struct trigger *at, jobject exception, bool is_caught);
void triggers_catch(const struct trigger *at, jobject exception);
void triggers_field(const struct trigger *at, enum point_kind kind, jclass class, jfieldID field);
void triggers_class(const struct trigger *at, enum point_kind kind, jclass class);
