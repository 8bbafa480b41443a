/* Builds one event, stores it in the sidecar, and prints it if asked to. */
#pragma once

#include "agent/watch/watch.h"

struct watch_event {
    struct watch *watch; /* NULL unless it is open */
    JNIEnv *jni;         /* NULL where JNI is forbidden */
    enum event_type type;
    struct buffer thread, record;
    size_t arguments; /* their offset in the record */
};

/* Appends the calling thread's name, and tells whether thread= admits it. With a NULL `jni` no call is made into the
 * JVM, and the name is the kernel's. */
bool watch_event_name_thread(const struct watch *watch, JNIEnv *jni, jthread thread, struct buffer *name);

/* The event is open if it is wanted: then add its arguments, and send it. Deinit is needed either way. */
struct watch_event watch_event_begin(struct watch *watch, enum event_type type, JNIEnv *jni, jthread thread);
void watch_event_send(struct watch_event *event);
void watch_event_deinit(struct watch_event *event);

static inline bool watch_event_is_open(const struct watch_event *event) {
    return event->watch != NULL;
}

void watch_event_add_text(struct watch_event *event, const char *key, const char *text);
void watch_event_add_number(struct watch_event *event, const char *key, int64_t number);
void watch_event_add_address(struct watch_event *event, const void *address);
void watch_event_add_class(struct watch_event *event, jclass class);
void watch_event_add_object(struct watch_event *event, const char *key, jobject object);
void watch_event_add_method(struct watch_event *event, const char *key, jmethodID method);

/* For an event of a span: says which virtual thread's it is, where its carrier does not tell. */
void watch_event_add_virtual_thread(struct watch_event *event, jthread thread);

/* The method, the bytecode index, and the line if it is known. */
void watch_event_add_place(struct watch_event *event, jmethodID method, jlocation location);
