/* Which monitor a thread is blocked on, and who holds it, with no safepoint and no event. For one thread at a time,
 * which must be one that may run Java code. */
#pragma once

#include "agent/hotspot/management.h"
#include "base/buffer.h"

/* The members are private. A zeroed struct may be given to deinit. */
struct monitors {
    struct management management;
    void(JNICALL *get_infos)(JNIEnv *jni, jclass unused, jlongArray ids, jint depth, jobjectArray infos);
    bool has_tried;
    jlongArray ids; /* global references, once they are needed */
    jobjectArray infos;
    jfieldID lock, holder, class_name, hash;
};

struct monitor {
    jint hash;
    jlong holder; /* its Java thread id; below 1 if there is none */
};

/* False if this JDK lacks the module java.management. Deinit is needed either way. */
bool monitors_init(struct monitors *monitors, const struct vm *vm, JavaVM *java_vm, jvmtiEnv *jvmti);
void monitors_deinit(struct monitors *monitors, JNIEnv *jni);

/* For the platform thread with this Java id. Appends the signature of the object's class. False if the thread is not
 * blocked, or the monitor is changing hands. It makes Java objects. No exception is left pending. */
bool monitors_find(struct monitors *monitors, JNIEnv *jni, jlong thread, struct monitor *monitor,
                   struct buffer *signature);
