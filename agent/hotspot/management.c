/* The library is opened from here, so that no Java class is loaded for it. */
#include "agent/hotspot/management.h"

#include <dlfcn.h>

#include "agent/jvmti_text.h"
#include "base/buffer.h"
#include "base/cleanup.h"

static void *open_library(jvmtiEnv *jvmti) {
    AUTO(jvmti_text) struct jvmti_text folders = {jvmti, NULL};
    if ((*jvmti)->GetSystemProperty(jvmti, "sun.boot.library.path", &folders.text))
        return NULL;
    AUTO(buffer) struct buffer path = {0};
    buffer_printf(&path, "%.*s/libmanagement.so", (int)strcspn(folders.text, ":"), folders.text);
    return path.failed ? NULL : dlopen(buffer_text(&path), RTLD_LAZY);
}

bool management_init(struct management *management, const struct vm *vm, JavaVM *java_vm, jvmtiEnv *jvmti) {
    *management = (struct management){0};
    if (!vm->library)
        return false;
    management->library = open_library(jvmti);
    if (!management->library)
        return false;
    /* It only fetches the JVM's table of functions, so the JDK may call it as well. */
    jint(JNICALL * on_load)(JavaVM *, void *) = dlsym(management->library, "JNI_OnLoad");
    return on_load && on_load(java_vm, NULL) > 0;
}

void management_deinit(struct management *management) {
    if (management->library)
        dlclose(management->library);
    management->library = NULL;
}

void *management_find(const struct management *management, const char *name) {
    return dlsym(management->library, name);
}
