/* What the agent asks of the JVM, and notes about it, when it starts. */
#include "agent/setup.h"

#include <sys/stat.h>

#include "agent/callbacks.h"
#include "agent/hotspot/rules.h"
#include "agent/jvmti_text.h"
#include "agent/log.h"
#include "base/cleanup.h"
#include "format/main_name.h"

/* HotSpot drops an ending thread's JVMTI state only while some environment exists. Without one the state is left
 * behind, and the next attach has the JVM write to the freed thread. So one, with no capability, is never disposed of.
 */
static bool keep_an_environment(JavaVM *vm) {
    static jvmtiEnv *kept;
    return kept || (*vm)->GetEnv(vm, (void **)&kept, JVMTI_VERSION_1_0) == JNI_OK;
}

jvmtiEnv *setup_connect(JavaVM *vm) {
    jvmtiEnv *jvmti;
    if (!keep_an_environment(vm) || (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK)
        return NULL;
    jvmtiCapabilities offered = {0};
    (*jvmti)->GetPotentialCapabilities(jvmti, &offered);
    jvmtiCapabilities wanted = {
        .can_generate_compiled_method_load_events = 1,
        .can_get_line_numbers = offered.can_get_line_numbers,
        .can_get_source_file_name = offered.can_get_source_file_name,
        .can_get_source_debug_extension = offered.can_get_source_debug_extension, /* not offered on attach */
        .can_get_constant_pool = !offered.can_get_source_debug_extension && offered.can_get_constant_pool,
    };
    if ((*jvmti)->AddCapabilities(jvmti, &wanted) == JVMTI_ERROR_NONE)
        return jvmti;
    (*jvmti)->DisposeEnvironment(jvmti);
    return NULL;
}

void setup_sampling(struct agent *agent, const struct agent_request *request, const struct agent_options *options) {
    if (options->pauses)
        pauses_listen(agent->jvmti);
    uint64_t seats = request->sender == AGENT_SENDER_JOINING ? request->seats : 0;
    sampling_add_wishes(&agent->sampling, seats, &options->sampling, !options->quiet);
}

void setup_stacks(struct agent *agent, const struct agent_options *options) {
    if (options->unwind || options->interpreter || sampling_wishes_any(&options->sampling))
        thread_log_be_thorough(&agent->threads);
    if (!options->unwind && !options->interpreter)
        return;
    if (!rules_own_processor) {
        log_line("the options \"unwind\" and \"interpreter\" work on x86-64 and arm64 only; going on without them");
        return;
    }
    if (options->unwind) {
        if (!code_log_keep_rules(&agent->code))
            log_unknown_jvm("\"unwind\"");
    }
    method_table_switch_on(&agent->method_table);
    if (!method_table_is_on(&agent->method_table))
        log_unknown_jvm("names for interpreted frames");
}

enum fine_code { FINE_ALWAYS, FINE_WHILE_LISTENING, FINE_NEVER };

/* When the compilers keep debug information between safepoints. The flag decides if it was given; else they do while an
 * agent listens for their code. Other profilers switch it on when they attach, which does nothing for earlier code. */
static enum fine_code find_fine_code(const struct vm *vm) {
    if (!vm_flag_was_given(vm, "DebugNonSafepoints"))
        return FINE_WHILE_LISTENING;
    return vm_flag(vm, "DebugNonSafepoints") == 1 ? FINE_ALWAYS : FINE_NEVER;
}

static bool is_file(UNUSED void *context, const char *path) {
    struct stat status;
    return !stat(path, &status) && S_ISREG(status.st_mode);
}

/* A JVM that another program embeds has no command. */
static void write_main_name(struct agent *agent) {
    jvmtiEnv *jvmti = agent->jvmti;
    AUTO(jvmti_text) struct jvmti_text command = {jvmti, NULL};
    if ((*jvmti)->GetSystemProperty(jvmti, "sun.java.command", &command.text) || !command.text)
        return;
    AUTO(jvmti_text) struct jvmti_text class_path = {jvmti, NULL};
    (*jvmti)->GetSystemProperty(jvmti, "java.class.path", &class_path.text);
    AUTO(buffer) struct buffer name = {0};
    main_name_append(&name, command.text, class_path.text ? class_path.text : "", is_file, NULL);
    if (name.size)
        agent_files_append_fact(&agent->files, SIDECAR_FACT_MAIN, buffer_text(&name));
}

void setup_write_facts(struct agent *agent) {
    AUTO(jvmti_text) struct jvmti_text version = {agent->jvmti, NULL};
    if (!(*agent->jvmti)->GetSystemProperty(agent->jvmti, "java.vm.version", &version.text))
        agent_files_append_fact(&agent->files, SIDECAR_FACT_VERSION, version.text);
    write_main_name(agent);
    int keeps_frame_pointers = vm_flag(&agent->vm, "PreserveFramePointer");
    if (keeps_frame_pointers >= 0)
        agent_files_append_fact(&agent->files, SIDECAR_FACT_FRAME_POINTERS, keeps_frame_pointers ? "yes" : "no");
    if (find_fine_code(&agent->vm) == FINE_NEVER)
        agent_files_append_fact(&agent->files, SIDECAR_FACT_COARSE_THROUGH, SIDECAR_ALL_CODE);
}

void setup_after_attach(struct agent *agent, JNIEnv *jni) {
    callbacks_catch_up(agent, jni);
    agent_files_append_fact(&agent->files, SIDECAR_FACT_ATTACHED, "yes");
    if (find_fine_code(&agent->vm) == FINE_WHILE_LISTENING)
        code_log_note_coarse_code(&agent->code);
}
