/* Each callback finds the running agent, and hands the event to the part that deals with it. */
#include "agent/callbacks.h"

#include "agent/classes.h"
#include "agent/hotspot/class_version.h"
#include "agent/hotspot/redefine_hook.h"
#include "agent/log.h"
#include "agent/sampling_callbacks.h"
#include "agent/watch_callbacks.h"
#include "base/cleanup.h"

/* Compiler threads come and go while code is compiled. A replay may be that of VMDeath. */
static void look_for_threads(struct agent *agent) {
    if (!thread_log_is_look_due(&agent->threads) || code_log_is_replaying(&agent->code))
        return;
    JNIEnv *jni;
    if ((*agent->java_vm)->GetEnv(agent->java_vm, (void **)&jni, JNI_VERSION_1_6) == JNI_OK)
        thread_log_look(&agent->threads, jni);
}

static void JNICALL on_method_load(jvmtiEnv *jvmti, jmethodID id, jint size, const void *address,
                                   UNUSED jint map_length, UNUSED const jvmtiAddrLocationMap *map,
                                   const void *compile_info) {
    WITH_AGENT;
    if (!agent || agent->jvmti != jvmti)
        return;
    bool lacks_methods = code_log_method_loaded(&agent->code, id, address, size, compile_info);
    look_for_threads(agent);
    pauses_flush(&agent->pauses);
    if (!lacks_methods && !method_table_expects_changes(&agent->method_table))
        return;
    JNIEnv *jni;
    if ((*agent->java_vm)->GetEnv(agent->java_vm, (void **)&jni, JNI_VERSION_1_6) != JNI_OK)
        return;
    if (lacks_methods)
        method_table_add_loaded_classes(&agent->method_table, jni);
    method_table_check(&agent->method_table, jni, false);
}

static void JNICALL on_class_prepare(jvmtiEnv *jvmti, JNIEnv *jni, UNUSED jthread thread, jclass class) {
    WITH_AGENT;
    if (agent && agent->jvmti == jvmti)
        method_table_add_class(&agent->method_table, jni, class);
}

static void JNICALL on_class_file(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, UNUSED jobject loader,
                                  UNUSED const char *name, UNUSED jobject domain, UNUSED jint size,
                                  UNUSED const unsigned char *bytes, UNUSED jint *new_size,
                                  UNUSED unsigned char **new_bytes) {
    if (!redefined)
        return;
    WITH_AGENT;
    if (agent && agent->jvmti == jvmti)
        method_table_expect_change(&agent->method_table, jni, redefined);
}

static uint64_t on_redefinition_begin(void) {
    WITH_AGENT;
    if (!agent)
        return 1; /* an agent that comes meanwhile doubts all that was before */
    stack_table_begin_redefinition(sampling_stacks(&agent->sampling));
    return agent_files_now(&agent->files);
}

/* There is room for one more redefinition than the hook knows of, since one may have begun before it was installed. */
static void reserve_method_ids(struct agent *agent, JNIEnv *jni, jclass class) {
    method_id_table_reserve(&agent->method_id_table, jni, class, redefine_hook_calls() + 1);
}

static void on_will_redefine(jclass class) {
    WITH_AGENT;
    JNIEnv *jni;
    if (agent && (*agent->java_vm)->GetEnv(agent->java_vm, (void **)&jni, JNI_VERSION_1_6) == JNI_OK)
        reserve_method_ids(agent, jni, class);
}

static void on_redefined(uint64_t since, jclass class) {
    WITH_AGENT;
    JNIEnv *jni;
    if (agent && (*agent->java_vm)->GetEnv(agent->java_vm, (void **)&jni, JNI_VERSION_1_6) == JNI_OK)
        method_table_add_redefined(&agent->method_table, jni, class, since);
}

static void on_redefinition_end(uint64_t since) {
    WITH_AGENT;
    if (!agent)
        return;
    if (since < agent_files_start_time(&agent->files)) /* it began before this agent did */
        stack_table_begin_redefinition(sampling_stacks(&agent->sampling));
    stack_table_end_redefinition(sampling_stacks(&agent->sampling));
    JNIEnv *jni;
    if ((*agent->java_vm)->GetEnv(agent->java_vm, (void **)&jni, JNI_VERSION_1_6) == JNI_OK)
        method_table_end_changes(&agent->method_table, jni, since);
}

struct class_scan {
    struct agent *agent;
    jfieldID version;
    bool has_found;
};

static void reserve_if_redefined(void *argument, JNIEnv *jni, jclass class) {
    struct class_scan *scan = argument;
    if (!scan->version)
        scan->version = class_version_find_field(jni, class);
    if (!scan->version || !(*jni)->GetIntField(jni, class, scan->version))
        return;
    scan->has_found = true;
    if (class_version_own(jni, class, scan->version))
        reserve_method_ids(scan->agent, jni, class);
}

/* This comes before the JVM makes any method id for the agent. */
static void follow_redefinitions(struct agent *agent, JNIEnv *jni) {
    static const struct redefine_listener listener = {on_redefinition_begin, on_will_redefine, on_redefined,
                                                      on_redefinition_end};
    redefine_hook_install(agent->jvmti, &listener);
    struct class_scan scan = {.agent = agent};
    if (jni && method_id_table_need_room(&agent->method_id_table))
        classes_for_each(agent->jvmti, jni, reserve_if_redefined, &scan);
    if (scan.has_found) {
        stack_table_begin_redefinition(sampling_stacks(&agent->sampling));
        stack_table_end_redefinition(sampling_stacks(&agent->sampling));
    }
}

void callbacks_start_method_table(struct agent *agent, JNIEnv *jni) {
    if (!method_table_start(&agent->method_table, jni))
        log_unknown_jvm("names for interpreted frames");
}

static void JNICALL on_method_unload(jvmtiEnv *jvmti, jmethodID id, const void *address) {
    WITH_AGENT;
    if (agent && agent->jvmti == jvmti)
        code_log_method_unloaded(&agent->code, id, address);
}

static void JNICALL on_stub(jvmtiEnv *jvmti, const char *name, const void *address, jint size) {
    WITH_AGENT;
    if (agent && agent->jvmti == jvmti)
        code_log_stub_generated(&agent->code, name, address, size);
}

static void JNICALL on_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    WITH_AGENT;
    if (!agent || agent->jvmti != jvmti)
        return;
    thread_log_started(&agent->threads, jni, thread);
    sampling_note_thread_start(&agent->sampling, jni, thread);
}

static void JNICALL on_thread_end(jvmtiEnv *jvmti, UNUSED JNIEnv *jni, UNUSED jthread thread) {
    WITH_AGENT;
    if (agent && agent->jvmti == jvmti)
        sampling_note_thread_end(&agent->sampling);
}

static void JNICALL on_pause_begin(jvmtiEnv *jvmti) {
    WITH_AGENT;
    if (agent && agent->jvmti == jvmti)
        pauses_begin(&agent->pauses);
}

static void JNICALL on_pause_end(jvmtiEnv *jvmti) {
    WITH_AGENT;
    if (agent && agent->jvmti == jvmti)
        pauses_end(&agent->pauses);
}

static void JNICALL on_rename(JNIEnv *jni, jobject thread, jstring name) {
    rename_hook_pass_on(jni, thread, name);
    WITH_AGENT;
    if (agent)
        thread_log_renamed(&agent->threads, jni, thread, name);
}

void callbacks_catch_up_on_threads(struct agent *agent, JNIEnv *jni) {
    thread_log_catch_up(&agent->threads, jni, on_rename);
}

void callbacks_catch_up(struct agent *agent, JNIEnv *jni) {
    callbacks_catch_up_on_threads(agent, jni);
    callbacks_start_method_table(agent, jni);
    code_log_replay(&agent->code);
}

static void JNICALL on_vm_init(UNUSED jvmtiEnv *jvmti, JNIEnv *jni, UNUSED jthread thread) {
    WITH_AGENT;
    if (!agent)
        return;
    callbacks_catch_up(agent, jni);
    for (size_t i = 0; i < agent->watch_count; i++) {
        watch_callbacks_vm_event(agent->watches[i], EVENT_VM_INIT, jni);
        watch_go_live(agent->watches[i], jni);
    }
    sampling_callbacks_settle(agent, jni);
}

void callbacks_flush(struct agent *agent, JNIEnv *jni) {
    sampling_callbacks_stop(agent, jni);
    method_table_check(&agent->method_table, jni, true);
    code_log_replay(&agent->code);
}

/* Nothing is freed at exit: callbacks can still run, also after Agent_OnUnload. */
static void JNICALL on_vm_death(UNUSED jvmtiEnv *jvmti, JNIEnv *jni) {
    WITH_AGENT;
    if (!agent)
        return;
    for (size_t i = 0; i < agent->watch_count; i++) {
        watch_callbacks_vm_event(agent->watches[i], EVENT_VM_DEATH, jni);
        watch_finish(agent->watches[i]);
    }
    callbacks_flush(agent, jni);
    thread_log_flush(&agent->threads);
    agent_files_close(&agent->files, SIDECAR_EXITED);
}

bool callbacks_listen(struct agent *agent, JNIEnv *jni) {
    follow_redefinitions(agent, jni);
    jvmtiEnv *jvmti = agent->jvmti;
    jvmtiEventCallbacks callbacks = {
        .VMInit = on_vm_init,
        .VMDeath = on_vm_death,
        .ThreadStart = on_thread_start,
        .ThreadEnd = on_thread_end,
        .ClassFileLoadHook = on_class_file,
        .ClassPrepare = on_class_prepare,
        .CompiledMethodLoad = on_method_load,
        .CompiledMethodUnload = on_method_unload,
        .DynamicCodeGenerated = on_stub,
        .GarbageCollectionStart = on_pause_begin,
        .GarbageCollectionFinish = on_pause_end,
    };
    if ((*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks))
        return false;
    static const jvmtiEvent events[] = {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH};
    for (size_t i = 0; i < ARRAY_LENGTH(events); i++)
        if ((*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL))
            return false;
    /* Without this one, threads have the names that the kernel knows. */
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_THREAD_START, NULL);
    return code_log_listen(&agent->code, JVMTI_ENABLE) == JVMTI_ERROR_NONE;
}
