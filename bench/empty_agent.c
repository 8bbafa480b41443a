/* An agent that asks for JVMTI and does nothing with it, to show what HotSpot spends on any agent. */
#include <jvmti.h>

#include "base/cleanup.h"

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, UNUSED char *options, UNUSED void *reserved) {
    jvmtiEnv *jvmti;
    return (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0);
}
