/* This is ThreadMXBean.getThreadInfo with no stack. JVMTI names a contended monitor only to an agent that was there at
 * start-up, or in an event that slows each contended entry and misses a thread that was blocked before; and it gives
 * the holder only at a safepoint. The price here is a few hundred bytes of the heap for each answer. */
#include "agent/hotspot/monitors.h"

#include "agent/hotspot/boot_classes.h"
#include "agent/local_refs.h"
#include "base/cleanup.h"

bool monitors_init(struct monitors *monitors, const struct vm *vm, JavaVM *java_vm, jvmtiEnv *jvmti) {
    *monitors = (struct monitors){0};
    if (!management_init(&monitors->management, vm, java_vm, jvmti))
        return false;
    monitors->get_infos = management_find(&monitors->management, "Java_sun_management_ThreadImpl_getThreadInfo1");
    return monitors->get_infos != NULL;
}

void monitors_deinit(struct monitors *monitors, JNIEnv *jni) {
    if (monitors->ids)
        (*jni)->DeleteGlobalRef(jni, monitors->ids);
    if (monitors->infos)
        (*jni)->DeleteGlobalRef(jni, monitors->infos);
    management_deinit(&monitors->management);
    *monitors = (struct monitors){0};
}

/* After a failure of this and the next three, an exception may be pending. */
static bool find_fields(struct monitors *monitors, JNIEnv *jni, jclass info) {
    jclass lock = boot_class_find(jni, "java/lang/management/LockInfo");
    if (!lock)
        return false;
    const struct {
        jfieldID *id;
        jclass class;
        const char *name, *type;
    } fields[] = {{&monitors->lock, info, "lock", "Ljava/lang/management/LockInfo;"},
                  {&monitors->holder, info, "lockOwnerId", "J"},
                  {&monitors->class_name, lock, "className", "Ljava/lang/String;"},
                  {&monitors->hash, lock, "identityHashCode", "I"}};
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++) {
        *fields[i].id = (*jni)->GetFieldID(jni, fields[i].class, fields[i].name, fields[i].type);
        if (!*fields[i].id)
            return false;
    }
    return true;
}

/* No class is loaded for a program that has no contended monitor. */
static void prepare(struct monitors *monitors, JNIEnv *jni) {
    monitors->has_tried = true;
    jclass info = boot_class_find(jni, "java/lang/management/ThreadInfo");
    if (!info || !find_fields(monitors, jni, info))
        return;
    jlongArray ids = (*jni)->NewLongArray(jni, 1);
    if (!ids)
        return;
    jobjectArray infos = (*jni)->NewObjectArray(jni, 1, info, NULL);
    if (!infos)
        return;
    monitors->ids = (*jni)->NewGlobalRef(jni, ids);
    monitors->infos = (*jni)->NewGlobalRef(jni, infos);
}

/* From Class.getName, in which a hidden class has a slash where its signature has a dot. */
static bool append_signature(struct buffer *out, JNIEnv *jni, jstring class_name) {
    const char *name = class_name ? (*jni)->GetStringUTFChars(jni, class_name, NULL) : NULL;
    if (!name)
        return false;
    bool is_array = *name == '[';
    buffer_append_text(out, is_array ? "" : "L");
    for (const char *at = name; *at; at++)
        buffer_append_byte(out, *at == '.' ? '/' : *at == '/' ? '.' : (uint8_t)*at);
    buffer_append_text(out, is_array ? "" : ";");
    (*jni)->ReleaseStringUTFChars(jni, class_name, name);
    return !out->failed;
}

static bool ask(struct monitors *monitors, JNIEnv *jni, jlong thread, struct monitor *monitor,
                struct buffer *signature) {
    if (!monitors->has_tried)
        prepare(monitors, jni);
    if (!monitors->ids || !monitors->infos)
        return false;
    (*jni)->SetLongArrayRegion(jni, monitors->ids, 0, 1, &thread);
    if ((*jni)->ExceptionCheck(jni))
        return false;
    monitors->get_infos(jni, NULL, monitors->ids, 0, monitors->infos);
    if ((*jni)->ExceptionCheck(jni))
        return false;
    jobject info = (*jni)->GetObjectArrayElement(jni, monitors->infos, 0);
    if ((*jni)->ExceptionCheck(jni) || !info)
        return false;
    jobject lock = (*jni)->GetObjectField(jni, info, monitors->lock);
    if (!lock)
        return false;
    monitor->hash = (*jni)->GetIntField(jni, lock, monitors->hash);
    monitor->holder = (*jni)->GetLongField(jni, info, monitors->holder);
    return append_signature(signature, jni, (*jni)->GetObjectField(jni, lock, monitors->class_name));
}

bool monitors_find(struct monitors *monitors, JNIEnv *jni, jlong thread, struct monitor *monitor,
                   struct buffer *signature) {
    if (!monitors->get_infos)
        return false;
    AUTO(local_refs) struct local_refs refs;
    if (!local_refs_init(&refs, jni, 0))
        return false;
    bool is_found = ask(monitors, jni, thread, monitor, signature);
    (*jni)->ExceptionClear(jni);
    return is_found;
}
