/* The native half of the module java.management, whose functions tell some things that JVMTI does not. Those that
 * answer with objects allocate them on the program's heap. */
#pragma once

#include "agent/hotspot/vm.h"

/* The members are private. A zeroed struct may be given to deinit. */
struct management {
    void *library;
};

/* False if this JDK lacks the module, or is not as expected. Deinit is needed either way. */
bool management_init(struct management *management, const struct vm *vm, JavaVM *java_vm, jvmtiEnv *jvmti);
void management_deinit(struct management *management);

/* The function of a native method, by its name in JNI; or NULL. */
void *management_find(const struct management *management, const char *name);
