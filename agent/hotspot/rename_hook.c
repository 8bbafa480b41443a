/* From JDK 15, RegisterNatives on a class of the JDK prints a warning on the program's standard output, unless the
 * second frame of the stack is of the boot loader too (JDK-8238460). So the call is made from within two frames of a
 * class that is defined there for the purpose. */
#include "agent/hotspot/rename_hook.h"

#include <dlfcn.h>

#include "agent/local_refs.h"
#include "base/cleanup.h"

#define BINDER_NAME "PerfJvmBinder"
#define BIND_NAME "bind"
#define BIND_DESCRIPTOR "(JI)Z"

/* final class PerfJvmBinder { private static native boolean bind(long function, int depth); } */
// clang-format off
static const char binder_file[] =
    "\xca\xfe\xba\xbe" "\0\0\0\x34"      /* for Java 8 */
    "\0\7"                               /* 6 constants */
    "\1\0\x0d" BINDER_NAME "\7\0\1"
    "\1\0\x10" "java/lang/Object" "\7\0\3"
    "\1\0\4" BIND_NAME
    "\1\0\5" BIND_DESCRIPTOR
    "\x10\x30" "\0\2" "\0\4"             /* synthetic and final; this class; its superclass */
    "\0\0" "\0\0"                        /* no interfaces or fields */
    "\0\1" "\1\x0a" "\0\5" "\0\6" "\0\0" /* the method */
    "\0\0";                              /* no attributes */
// clang-format on

/* These outlast an agent: a class of the boot loader is never unloaded, and a thread may be in the hook at detach. */
static jclass binder;
static rename_function *_Atomic original;

static jboolean call_bind(JNIEnv *jni, jlong function, jint depth) {
    jmethodID id = (*jni)->GetStaticMethodID(jni, binder, BIND_NAME, BIND_DESCRIPTOR);
    if (!id)
        return false;
    jboolean is_bound = (*jni)->CallStaticBooleanMethod(jni, binder, id, function, depth);
    return !(*jni)->ExceptionCheck(jni) && is_bound;
}

static jboolean JNICALL on_bind(JNIEnv *jni, UNUSED jclass class, jlong function, jint depth) {
    if (depth < 2)
        return call_bind(jni, function, depth + 1);
    jclass thread = (*jni)->FindClass(jni, "java/lang/Thread");
    if (!thread)
        return false;
    JNINativeMethod method = {(char *)"setNativeName", (char *)"(Ljava/lang/String;)V", (void *)(uintptr_t)function};
    return (*jni)->RegisterNatives(jni, thread, &method, 1) == JNI_OK;
}

/* An exception may be pending afterwards. */
static bool bind_through_binder(JNIEnv *jni, rename_function *function) {
    if (!binder) {
        jclass class = (*jni)->DefineClass(jni, BINDER_NAME, NULL, (const jbyte *)binder_file, sizeof binder_file - 1);
        if (!class)
            return false;
        binder = (*jni)->NewGlobalRef(jni, class);
    }
    if (!binder)
        return false;
    JNINativeMethod method = {(char *)BIND_NAME, (char *)BIND_DESCRIPTOR, (void *)on_bind};
    if ((*jni)->RegisterNatives(jni, binder, &method, 1) != JNI_OK)
        return false;
    return call_bind(jni, (jlong)(uintptr_t)function, 1);
}

static bool bind_function(JNIEnv *jni, rename_function *function) {
    AUTO(local_refs) struct local_refs refs;
    if (!local_refs_init(&refs, jni, 0))
        return false;
    bool is_bound = bind_through_binder(jni, function);
    (*jni)->ExceptionClear(jni);
    if (binder)
        (*jni)->UnregisterNatives(jni, binder); /* or Java code could bind any address through it */
    return is_bound;
}

bool rename_hook_set(const struct vm *vm, JNIEnv *jni, rename_function *hook) {
    if (!vm->library)
        return false;
    original = (rename_function *)dlsym(vm->library, "JVM_SetNativeThreadName");
    if (!original)
        return false;
    return bind_function(jni, hook);
}

void rename_hook_clear(JNIEnv *jni) {
    bind_function(jni, original);
}

void rename_hook_pass_on(JNIEnv *jni, jobject thread, jstring name) {
    original(jni, thread, name);
}
