/* On a thread with no Java frames, FindClass asks the system class loader, which runs Java code and makes objects. */
#include "agent/hotspot/boot_classes.h"

#include <dlfcn.h>

#include "agent/hotspot/vm.h"

typedef jclass JNICALL class_finder(JNIEnv *jni, const char *name);

jclass boot_class_find(JNIEnv *jni, const char *name) {
    void *library = vm_library_of((const void *)(*jni)->FindClass);
    class_finder *find = library ? (class_finder *)dlsym(library, "JVM_FindClassFromBootLoader") : NULL;
    return find ? find(jni, name) : (*jni)->FindClass(jni, name);
}
