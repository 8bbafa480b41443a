/* Visits the loaded classes. */
#include "agent/classes.h"

#include "agent/jvmti_text.h"

void classes_for_each(jvmtiEnv *jvmti, JNIEnv *jni, classes_visitor *visit, void *argument) {
    jint count = 0;
    jclass *classes = NULL;
    if ((*jni)->PushLocalFrame(jni, 16)) {
        (*jni)->ExceptionClear(jni);
        return;
    }
    (*jvmti)->GetLoadedClasses(jvmti, &count, &classes);
    (*jni)->EnsureLocalCapacity(jni, count + 16); /* or -Xcheck:jni warns */
    (*jni)->ExceptionClear(jni);
    for (jint i = 0; classes && i < count; i++) {
        jint status;
        if (!(*jvmti)->GetClassStatus(jvmti, classes[i], &status) && status & JVMTI_CLASS_STATUS_PREPARED)
            visit(argument, jni, classes[i]);
    }
    jvmti_free(jvmti, classes);
    (*jni)->PopLocalFrame(jni, NULL);
}
