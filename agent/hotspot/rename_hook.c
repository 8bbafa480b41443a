/* From JDK 15, RegisterNatives on a class of the JDK prints a warning on the program's standard output, unless the
 * second frame of the stack is of the boot loader too (JDK-8238460). So the call is made from within two frames of a
 * class that is defined there for the purpose.
 *
 * That class must be a hidden one. HotSpot lists any other in a CDS archive or an AOT training run, and JDK 25 then
 * makes no AOT cache, as it cannot load the class again. Hidden classes came with JDK 15 too. */
#include "agent/hotspot/rename_hook.h"

#include <dlfcn.h>

#include "agent/hotspot/boot_classes.h"
#include "agent/local_refs.h"
#include "base/cleanup.h"

#define BINDER_NAME "PerfJvmBinder" /* in no package, or binding its own method would draw the warning */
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

/* JVM_LookupDefineClass, which is behind Lookup.defineHiddenClass. */
typedef jclass JNICALL class_definer(JNIEnv *jni, jclass lookup, const char *name, const jbyte *file, jsize size,
                                     jobject domain, jboolean initializes, int flags, jobject data);

enum { DEFINE_AS_HIDDEN = 2 };

/* These outlast an agent: a detach must not need the heap for a new class, and a thread may be in the hook then. */
static class_definer *define_class; /* NULL before JDK 15 */
static jclass binder;
static rename_function *_Atomic original;

static jboolean call_bind(JNIEnv *jni, jlong function, jint depth) {
    jmethodID id = (*jni)->GetStaticMethodID(jni, binder, BIND_NAME, BIND_DESCRIPTOR);
    if (!id)
        return false;
    jboolean is_bound = (*jni)->CallStaticBooleanMethod(jni, binder, id, function, depth);
    return !(*jni)->ExceptionCheck(jni) && is_bound;
}

static bool bind_directly(JNIEnv *jni, rename_function *function) {
    jclass thread = boot_class_find(jni, "java/lang/Thread");
    if (!thread)
        return false;
    JNINativeMethod method = {(char *)"setNativeName", (char *)"(Ljava/lang/String;)V", (void *)function};
    return (*jni)->RegisterNatives(jni, thread, &method, 1) == JNI_OK;
}

static jboolean JNICALL on_bind(JNIEnv *jni, UNUSED jclass class, jlong function, jint depth) {
    if (depth < 2)
        return call_bind(jni, function, depth + 1);
    return bind_directly(jni, (rename_function *)(uintptr_t)function);
}

static jclass define_binder(JNIEnv *jni) {
    jclass lookup = boot_class_find(jni, "java/lang/Object");
    if (!lookup)
        return NULL;
    jclass class = define_class(jni, lookup, BINDER_NAME, (const jbyte *)binder_file, sizeof binder_file - 1, NULL,
                                JNI_TRUE, DEFINE_AS_HIDDEN, NULL);
    return class ? (*jni)->NewGlobalRef(jni, class) : NULL;
}

/* An exception may be pending afterwards. */
static bool bind_through_binder(JNIEnv *jni, rename_function *function) {
    if (!binder)
        binder = define_binder(jni);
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
    bool is_bound = define_class ? bind_through_binder(jni, function) : bind_directly(jni, function);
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
    define_class = (class_definer *)dlsym(vm->library, "JVM_LookupDefineClass");
    return bind_function(jni, hook);
}

void rename_hook_clear(JNIEnv *jni) {
    bind_function(jni, original);
}

void rename_hook_pass_on(JNIEnv *jni, jobject thread, jstring name) {
    original(jni, thread, name);
}
