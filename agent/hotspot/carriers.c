/* HotSpot's extension function for this holds up every virtual thread's mounting for a moment, so it is called only for
 * a thread that is running a continuation. */
#include "agent/hotspot/carriers.h"

#include <string.h>

#include "agent/hotspot/boot_classes.h"
#include "agent/jvmti_text.h"

void carriers_init(struct carriers *carriers, const struct vm *vm, jvmtiEnv *jvmti, JNIEnv *jni) {
    *carriers = (struct carriers){.jvmti = jvmti};
    if (vm->release < 19)
        return;
    jclass class = boot_class_find(jni, "java/lang/Thread");
    if (class)
        carriers->native_thread = (*jni)->GetFieldID(jni, class, "eetop", "J");
    if (carriers->native_thread)
        carriers->continuation = (*jni)->GetFieldID(jni, class, "cont", "Ljdk/internal/vm/Continuation;");
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, class);
}

/* By its bit, since an older JDK's header has no name for can_support_virtual_threads. */
static bool take_capability(jvmtiEnv *jvmti) {
    enum { BIT = 44 };
    jvmtiCapabilities wanted = {0};
    ((uint8_t *)&wanted)[BIT / 8] = 1 << BIT % 8;
    return (*jvmti)->AddCapabilities(jvmti, &wanted) == JVMTI_ERROR_NONE;
}

static void free_description(jvmtiEnv *jvmti, const jvmtiExtensionFunctionInfo *function) {
    for (jint i = 0; i < function->param_count; i++)
        jvmti_free(jvmti, function->params[i].name);
    jvmti_free(jvmti, function->params);
    jvmti_free(jvmti, function->errors);
    jvmti_free(jvmti, function->short_description);
    jvmti_free(jvmti, function->id);
}

static void prepare(struct carriers *carriers) {
    jvmtiEnv *jvmti = carriers->jvmti;
    carriers->has_tried = true;
    jint count;
    jvmtiExtensionFunctionInfo *functions;
    if (!take_capability(jvmti) || (*jvmti)->GetExtensionFunctions(jvmti, &count, &functions))
        return;
    for (jint i = 0; i < count; i++) {
        if (!strcmp(functions[i].id, "com.sun.hotspot.functions.GetVirtualThread"))
            carriers->get_mounted = functions[i].func;
        free_description(jvmti, &functions[i]);
    }
    jvmti_free(jvmti, functions);
}

jthread carriers_find_mounted(struct carriers *carriers, JNIEnv *jni, jthread thread) {
    jobject continuation = carriers->continuation ? (*jni)->GetObjectField(jni, thread, carriers->continuation) : NULL;
    if (!continuation)
        return NULL;
    (*jni)->DeleteLocalRef(jni, continuation);
    if (!carriers->has_tried)
        prepare(carriers);
    jthread mounted = NULL;
    if (!carriers->get_mounted || carriers->get_mounted(carriers->jvmti, thread, &mounted))
        return NULL;
    return mounted;
}

bool carriers_is_virtual(const struct carriers *carriers, JNIEnv *jni, jthread thread) {
    return carriers->native_thread && !(*jni)->GetLongField(jni, thread, carriers->native_thread);
}
