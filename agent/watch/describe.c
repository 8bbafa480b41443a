/* Asks JVMTI for names. Nothing is cached: these serve options that are off by default. */
#include "agent/watch/describe.h"

#include "agent/jvmti_text.h"
#include "base/cleanup.h"
#include "format/java_names.h"

void describe_class(struct buffer *out, jvmtiEnv *jvmti, jclass class) {
    AUTO(jvmti_text) struct jvmti_text signature = {jvmti, NULL};
    if (class)
        (*jvmti)->GetClassSignature(jvmti, class, &signature.text, NULL);
    java_append_type(out, signature.text ? signature.text : "?");
}

void describe_object(struct buffer *out, jvmtiEnv *jvmti, JNIEnv *jni, jobject object) {
    jclass class = NULL;
    if (object)
        class = (*jni)->GetObjectClass(jni, object);
    describe_class(out, jvmti, class);
}

static bool look_up_method(jvmtiEnv *jvmti, jmethodID method, char **name, char **descriptor, jclass *class) {
    if (!method)
        return false;
    if ((*jvmti)->GetMethodName(jvmti, method, name, descriptor, NULL))
        return false;
    return (*jvmti)->GetMethodDeclaringClass(jvmti, method, class) == JVMTI_ERROR_NONE;
}

void describe_method(struct buffer *out, jvmtiEnv *jvmti, JNIEnv *jni, jmethodID method, bool has_parameters) {
    AUTO(jvmti_text) struct jvmti_text name = {jvmti, NULL};
    AUTO(jvmti_text) struct jvmti_text descriptor = {jvmti, NULL};
    jclass class;
    if (!look_up_method(jvmti, method, &name.text, &descriptor.text, &class)) {
        buffer_append_byte(out, '?');
        return;
    }
    describe_class(out, jvmti, class);
    if (jni)
        (*jni)->DeleteLocalRef(jni, class);
    buffer_append_byte(out, '.');
    java_append_name(out, name.text);
    if (has_parameters)
        java_append_parameters(out, descriptor.text);
}

uint32_t describe_line(jvmtiEnv *jvmti, jmethodID method, jlocation location) {
    jint count = 0;
    jvmtiLineNumberEntry *entries = NULL;
    jvmtiLineNumberEntry best = {-1, 0};
    (*jvmti)->GetLineNumberTable(jvmti, method, &count, &entries);
    for (jint i = 0; entries && i < count; i++)
        if (entries[i].start_location <= location && entries[i].start_location > best.start_location)
            best = entries[i];
    jvmti_free(jvmti, entries);
    return (uint32_t)best.line_number;
}

void describe_field(struct buffer *out, jvmtiEnv *jvmti, JNIEnv *jni, jclass class, jfieldID field) {
    AUTO(jvmti_text) struct jvmti_text name = {jvmti, NULL};
    jclass declaring = NULL;
    (*jvmti)->GetFieldName(jvmti, class, field, &name.text, NULL, NULL);
    (*jvmti)->GetFieldDeclaringClass(jvmti, class, field, &declaring);
    describe_class(out, jvmti, declaring);
    (*jni)->DeleteLocalRef(jni, declaring);
    buffer_append_byte(out, '.');
    java_append_name(out, name.text ? name.text : "?");
}
