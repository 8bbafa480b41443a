/* The Method is found by its name among those of its class, as from JDK 26 no id leads to it. */
#include "agent/hotspot/intrinsics.h"

#include "base/cleanup.h"

void intrinsics_init(struct intrinsics *intrinsics, const struct vm *vm, jvmtiEnv *jvmti, JNIEnv *jni) {
    intrinsics->id = vm_find_field(vm, "Method", "_intrinsic_id");
    if (!intrinsics->id.size)
        return;
    if (!class_layout_init(&intrinsics->layout, vm))
        return;
    if (!class_layout_start(&intrinsics->layout, jni))
        return;
    intrinsics->is_ready = mirrors_init(&intrinsics->mirrors, vm, &intrinsics->layout, jvmti, jni);
}

void intrinsics_deinit(struct intrinsics *intrinsics, JNIEnv *jni) {
    mirrors_deinit(&intrinsics->mirrors, jni);
}

static bool is_of_jdk(const char *class_name) {
    static const char *const packages[] = {"java.", "jdk.", "sun.", "com.sun."};
    for (size_t i = 0; i < ARRAY_LENGTH(packages); i++)
        if (!strncmp(class_name, packages[i], strlen(packages[i])))
            return true;
    return false;
}

bool intrinsics_may_include(const struct intrinsics *intrinsics, JNIEnv *jni,
                            const struct intrinsics_question *question) {
    if (!is_of_jdk(question->class_name))
        return false;
    if (!intrinsics->is_ready)
        return true;
    uintptr_t klass = mirrors_klass(&intrinsics->mirrors, jni, question->class);
    if (!klass)
        return true;
    struct class_walk walk = class_walk_begin(&intrinsics->layout, jni, question->class, klass);
    uintptr_t method = class_walk_find(&walk, question->name, question->descriptor);
    if (!method)
        return true;
    intptr_t id = vm_read(method, intrinsics->id);
    return id || !class_walk_is_current(&walk);
}
