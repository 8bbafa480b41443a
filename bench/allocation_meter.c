/* Adds up the CPU time of any later agent's SampledObjectAlloc callback, as nanoseconds in the 8 bytes of a file.
 * Usage: -agentpath:liballocation_meter.so=FILE */
#include <fcntl.h>
#include <jvmti.h>
#include <string.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/clock.h"

static struct timed_agent {
    jvmtiEnv *jvmti;
    jvmtiEventSampledObjectAlloc callback;
} agents[1024];
static size_t agent_count;
static _Atomic uint64_t *total;
static jvmtiError(JNICALL *real_set_callbacks)(jvmtiEnv *, const jvmtiEventCallbacks *, jint);

static void JNICALL on_allocation(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object, jclass class,
                                  jlong size) {
    const struct timed_agent *agent = &agents[agent_count - 1];
    while (agent->jvmti != jvmti)
        agent--;
    uint64_t start = clock_own_cpu();
    agent->callback(jvmti, jni, thread, object, class, size);
    *total += clock_own_cpu() - start;
}

static jvmtiError JNICALL set_callbacks(jvmtiEnv *jvmti, const jvmtiEventCallbacks *given, jint size) {
    jvmtiEventCallbacks timed = {0};
    if (given)
        memcpy(&timed, given, (size_t)size < sizeof timed ? (size_t)size : sizeof timed);
    if (!timed.SampledObjectAlloc || agent_count == ARRAY_LENGTH(agents))
        return real_set_callbacks(jvmti, given, size);
    agents[agent_count] = (struct timed_agent){jvmti, timed.SampledObjectAlloc};
    agent_count++;
    timed.SampledObjectAlloc = on_allocation;
    return real_set_callbacks(jvmti, &timed, sizeof timed);
}

/* All of HotSpot's environments share one table of functions. */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *path, UNUSED void *reserved) {
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    if (ftruncate(fd, sizeof *total))
        return JNI_ERR;
    total = mmap(NULL, sizeof *total, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    jvmtiEnv *jvmti;
    if (total == MAP_FAILED || (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK)
        return JNI_ERR;
    struct jvmtiInterface_1_ *table = (struct jvmtiInterface_1_ *)*jvmti;
    real_set_callbacks = table->SetEventCallbacks;
    table->SetEventCallbacks = set_callbacks;
    return JNI_OK;
}
