/* The count is the field Class.classRedefinedCount. */
#include "agent/hotspot/class_version.h"

#include "agent/hotspot/boot_classes.h"

jfieldID class_version_find_field(JNIEnv *jni, jclass any) {
    jclass class = (*jni)->GetObjectClass(jni, any);
    jfieldID field = (*jni)->GetFieldID(jni, class, "classRedefinedCount", "I");
    if (!field)
        (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, class);
    return field;
}

jfieldID class_version_look_up_field(JNIEnv *jni) {
    jclass class = boot_class_find(jni, "java/lang/Class");
    if (!class) {
        (*jni)->ExceptionClear(jni);
        return NULL;
    }
    jfieldID field = class_version_find_field(jni, class);
    (*jni)->DeleteLocalRef(jni, class);
    return field;
}

jint class_version_own(JNIEnv *jni, jclass class, jfieldID field) {
    jint count = (*jni)->GetIntField(jni, class, field);
    jclass parent = (*jni)->GetSuperclass(jni, class);
    if (parent)
        count -= (*jni)->GetIntField(jni, parent, field);
    (*jni)->DeleteLocalRef(jni, parent);
    return count;
}
