/* Builds one event, stores it in the sidecar, and prints it if asked to. */
#pragma once

#include "agent/watch/watch.h"

/* A zeroed struct may be given to event_deinit. */
struct event {
    struct watch *watch;
    JNIEnv *jni; /* NULL where JNI is forbidden */
    enum event_type type;
    struct buffer thread, record;
    size_t arguments; /* their offset in the record */
};

/* Appends the calling thread's name, and tells whether thread= admits it. With a NULL `jni` no call is made into the
 * JVM, and the name is the kernel's. */
bool event_name_thread(const struct watch *watch, JNIEnv *jni, jthread thread, struct buffer *name);

/* False if the event is not wanted. Otherwise add its arguments; event_deinit sends it. */
bool event_begin(struct event *event, struct watch *watch, enum event_type type, JNIEnv *jni, jthread thread);
void event_deinit(struct event *event);

void event_add_text(struct event *event, const char *key, const char *text);
void event_add_number(struct event *event, const char *key, int64_t number);
void event_add_address(struct event *event, const void *address);
void event_add_class(struct event *event, jclass class);
void event_add_object(struct event *event, const char *key, jobject object);
void event_add_method(struct event *event, const char *key, jmethodID method);

/* The method, the bytecode index, and the line if it is known. */
void event_add_place(struct event *event, jmethodID method, jlocation location);
