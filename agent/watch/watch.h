/* Everything that events=, count= and the points need, in a JVMTI environment of its own. Without those options there
 * is none, and no capability is requested. */
#pragma once

#include "agent/hotspot/thread_ids.h"
#include "agent/watch/actions.h"
#include "agent/watch/sites.h"

/* The members are for the files of this folder only. */
struct watch {
    jvmtiEnv *jvmti;
    struct agent_options options;
    struct agent_files *files;
    struct sites sites;
    struct actions actions;
    bool has_moving_waits;          /* from JDK 24 a virtual thread leaves its carrier to wait for a monitor */
    struct virtual_ids virtual_ids; /* if so, once it is live */
    uint32_t main_thread;           /* its id, if the agent was there from the start */
    atomic_bool is_live, has_warned_of_space;
};

/* Takes the capabilities that the options need, and changes nothing else in the JVM. NULL if they are refused. */
struct watch *watch_create(JavaVM *vm, const char *options, bool is_attach, struct error *error);

/* Makes it ready for callbacks, and says what will be slow. */
void watch_prepare(struct watch *watch, struct agent_files *files, const struct vm *vm, natives_hook *native_hook,
                   bool is_attach);
void watch_listen(struct watch *watch, const jvmtiEventCallbacks *callbacks);

/* Once the JVM is up: sets breakpoints in the classes that are there. */
void watch_go_live(struct watch *watch, JNIEnv *jni);

/* For ClassPrepare. It does nothing before the watch is live. */
void watch_add_class(struct watch *watch, JNIEnv *jni, jclass class);

/* For NativeMethodBind: sets `bound` if calls of native methods are to be noticed. */
void watch_bind(struct watch *watch, JNIEnv *jni, jmethodID method, void *function, void **bound);

/* Replaces the file of counts, if any are kept. */
void watch_write_counts(struct watch *watch);

/* Lets the held threads whose name matches go on, and returns how many they were. */
size_t watch_resume(struct watch *watch, const char *pattern);

/* Whether it was created with these very options. */
bool watch_has_options(const struct watch *watch, const char *options);

static inline bool watch_has_environment(const struct watch *watch, const jvmtiEnv *jvmti) {
    return watch->jvmti == jvmti;
}

/* Field events put all threads in the interpreter, so they are on only while a point needs them. */
void watch_update_field_events(struct watch *watch);

/* At exit and detach: writes the counts, and warns of patterns that matched nothing. */
void watch_finish(struct watch *watch);

/* Stops its events and resumes its held threads. */
void watch_silence(struct watch *watch);

/* No callback may be under way. `jni` is NULL if it was never started. */
void watch_destroy(struct watch *watch, JNIEnv *jni);
