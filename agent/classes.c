/* Visits the loaded classes. */
#include "agent/classes.h"

#include "agent/jvmti_text.h"
#include "agent/local_refs.h"
#include "base/cleanup.h"

bool classes_is_prepared(jvmtiEnv *jvmti, jclass class) {
    jint status;
    if ((*jvmti)->GetClassStatus(jvmti, class, &status))
        return false;
    return status & JVMTI_CLASS_STATUS_PREPARED;
}

void classes_for_each(jvmtiEnv *jvmti, JNIEnv *jni, classes_visitor *visit, void *argument) {
    AUTO(local_refs) struct local_refs refs;
    if (!local_refs_init(&refs, jni, 0))
        return;
    jint count;
    jclass *classes;
    if ((*jvmti)->GetLoadedClasses(jvmti, &count, &classes))
        return;
    local_refs_reserve(&refs, count);
    for (jint i = 0; i < count; i++)
        if (classes_is_prepared(jvmti, classes[i]))
            visit(argument, jni, classes[i]);
    jvmti_free(jvmti, classes);
}
