/* The address is in a hidden field of the Class object, which the native function behind Unsafe.getLong can read.
 *
 * The other ways do harm. A collector moves the object under a direct read. A made-up field id ends a JVM that runs
 * with -Xcheck:jni. A call of the Java method can overflow the program's stack, shows in its debugger, and is fatal on
 * a thread that may not run Java. So that call is made once, to find the function. */
#include "agent/hotspot/mirrors.h"

#include <link.h>

#include "agent/hotspot/boot_classes.h"
#include "agent/local_refs.h"
#include "base/cleanup.h"

#define GETTER_NAME "getLong"
#define GETTER_DESCRIPTOR "(Ljava/lang/Object;J)J"

struct unsafe {
    jclass class;
    jobject instance;
    jmethodID getter;
};

/* After a failure an exception may be pending. */
static bool find_unsafe(struct unsafe *unsafe, const struct vm *vm, JNIEnv *jni) {
    bool has_modules = vm->release >= 9;
    unsafe->class = boot_class_find(jni, has_modules ? "jdk/internal/misc/Unsafe" : "sun/misc/Unsafe");
    if (!unsafe->class)
        return false;
    const char *type = has_modules ? "Ljdk/internal/misc/Unsafe;" : "Lsun/misc/Unsafe;";
    jfieldID field = (*jni)->GetStaticFieldID(jni, unsafe->class, "theUnsafe", type);
    if (!field)
        return false;
    unsafe->instance = (*jni)->GetStaticObjectField(jni, unsafe->class, field);
    unsafe->getter = (*jni)->GetMethodID(jni, unsafe->class, GETTER_NAME, GETTER_DESCRIPTOR);
    return unsafe->instance && unsafe->getter;
}

static bool is_native(jvmtiEnv *jvmti, jmethodID id) {
    jboolean answer = false;
    (*jvmti)->IsMethodNative(jvmti, id, &answer);
    return answer;
}

static int holds_as_code(struct dl_phdr_info *library, UNUSED size_t size, void *address) {
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uintptr_t offset = (uintptr_t)address - library->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && offset < segment->p_memsz)
            return true;
    }
    return false;
}

/* A native method's function is in the word after its Method. VMStructs does not say so, hence the check. */
static mirrors_getter *find_function(struct class_walk *walk, size_t method_size) {
    uintptr_t method = class_walk_find(walk, GETTER_NAME, GETTER_DESCRIPTOR);
    if (!method)
        return NULL;
    void *function = *(void *const volatile *)(method + method_size);
    if (!class_walk_is_current(walk) || !dl_iterate_phdr(holds_as_code, function))
        return NULL;
    return (mirrors_getter *)function;
}

static bool set_up(struct mirrors *mirrors, const struct vm *vm, const struct class_layout *layout, jvmtiEnv *jvmti,
                   JNIEnv *jni) {
    struct vm_field offset = vm_find_field(vm, "java_lang_Class", "_klass_offset");
    size_t method_size = vm_type_size(vm, "Method");
    if (!offset.size || !method_size)
        return false;
    mirrors->offset = vm_read(0, offset);
    struct unsafe unsafe;
    if (!find_unsafe(&unsafe, vm, jni))
        return false;
    if (!is_native(jvmti, unsafe.getter))
        return false;
    jlong klass = (*jni)->CallLongMethod(jni, unsafe.instance, unsafe.getter, unsafe.class, mirrors->offset);
    if ((*jni)->ExceptionCheck(jni) || !klass)
        return false;
    struct class_walk walk = class_walk_begin(layout, jni, unsafe.class, (uintptr_t)klass);
    mirrors->get_long = find_function(&walk, method_size);
    if (!mirrors->get_long)
        return false;
    mirrors->unsafe = (*jni)->NewGlobalRef(jni, unsafe.instance);
    return mirrors->unsafe != NULL;
}

bool mirrors_init(struct mirrors *mirrors, const struct vm *vm, const struct class_layout *layout, jvmtiEnv *jvmti,
                  JNIEnv *jni) {
    *mirrors = (struct mirrors){0};
    AUTO(local_refs) struct local_refs refs;
    if (!local_refs_init(&refs, jni, 0))
        return false;
    bool is_ready = set_up(mirrors, vm, layout, jvmti, jni);
    (*jni)->ExceptionClear(jni);
    return is_ready;
}

void mirrors_deinit(struct mirrors *mirrors, JNIEnv *jni) {
    if (jni && mirrors->unsafe)
        (*jni)->DeleteGlobalRef(jni, mirrors->unsafe);
}
