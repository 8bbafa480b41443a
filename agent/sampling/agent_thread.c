/* JVMTI wants a java.lang.Thread that has not been started. */
#include "agent/sampling/agent_thread.h"

#include "agent/hotspot/boot_classes.h"
#include "agent/jvmti_text.h"
#include "agent/local_refs.h"
#include "base/cleanup.h"

static jthreadGroup find_system_group(jvmtiEnv *jvmti) {
    jint count;
    jthreadGroup *groups;
    if ((*jvmti)->GetTopThreadGroups(jvmti, &count, &groups))
        return NULL;
    jthreadGroup first = count ? groups[0] : NULL;
    jvmti_free(jvmti, groups);
    return first;
}

/* After a failure an exception may be pending. */
static jthread create_thread(jvmtiEnv *jvmti, JNIEnv *jni, const char *name) {
    jclass class = boot_class_find(jni, "java/lang/Thread");
    if (!class)
        return NULL;
    jmethodID constructor = (*jni)->GetMethodID(jni, class, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
    if (!constructor)
        return NULL;
    jfieldID loader = (*jni)->GetFieldID(jni, class, "contextClassLoader", "Ljava/lang/ClassLoader;");
    if (!loader)
        return NULL;
    jstring text = (*jni)->NewStringUTF(jni, name);
    if (!text)
        return NULL;
    jthread thread = (*jni)->NewObject(jni, class, constructor, find_system_group(jvmti), text);
    if ((*jni)->ExceptionCheck(jni))
        return NULL;
    (*jni)->SetObjectField(jni, thread, loader, NULL);
    return thread;
}

bool agent_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, const char *name, jvmtiStartFunction run, void *argument) {
    AUTO(local_refs) struct local_refs refs;
    if (!local_refs_init(&refs, jni, 0))
        return false;
    jthread thread = create_thread(jvmti, jni, name);
    (*jni)->ExceptionClear(jni);
    if (!thread)
        return false;
    return (*jvmti)->RunAgentThread(jvmti, thread, run, argument, JVMTI_THREAD_NORM_PRIORITY) == JVMTI_ERROR_NONE;
}

void agent_thread_drop_locals(jvmtiEnv *jvmti, JNIEnv *jni) {
    jthread thread;
    if ((*jvmti)->GetCurrentThread(jvmti, &thread))
        return;
    jclass class = (*jni)->GetObjectClass(jni, thread);
    jfieldID locals = (*jni)->GetFieldID(jni, class, "threadLocals", "Ljava/lang/ThreadLocal$ThreadLocalMap;");
    if (locals)
        (*jni)->SetObjectField(jni, thread, locals, NULL);
    (*jni)->ExceptionClear(jni);
}
