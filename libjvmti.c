/* The agent's entry points and life cycle: load, attach, detach, death. */
#include "agent/callbacks.h"
#include "agent/first_copy.h"
#include "agent/log.h"
#include "agent/sampling_callbacks.h"
#include "agent/setup.h"
#include "agent/start_stack.h"
#include "agent/upkeep.h"
#include "agent/watch_callbacks.h"
#include "base/cleanup.h"

typedef jint entry_point(JavaVM *vm, char *options, void *reserved);

/* glibc's; NULL under musl. */
__attribute__((weak)) int malloc_trim(size_t kept);

/* The holder of the turn calls the JVM, where a debugger can suspend it. The JVM's one attach thread must not wait for
 * that. */
enum { LONGEST_WAIT_SECONDS = 10 };

/* The tool explains the return code itself, so the program's output is left alone. */
#define LOG_UNLESS_TOOL(request, ...) ((request)->sender == AGENT_SENDER_OTHER ? log_line(__VA_ARGS__) : (void)0)

/* An agent with nothing but its files, or NULL. */
static struct agent *allocate_agent(const struct agent_options *options, struct error *error) {
    struct agent *agent = calloc(1, sizeof *agent);
    if (!agent) {
        *error = (struct error){ENOMEM, "out of memory"};
        return NULL;
    }
    if (agent_files_init(&agent->files, options->dir, options->max_size, error))
        return agent;
    free(agent);
    return NULL;
}

/* On success the agent owns the options, and they are left empty. */
static jint start(JavaVM *vm, JNIEnv *jni, const struct agent_request *request, struct agent_options *options) {
    jvmtiEnv *jvmti = setup_connect(vm);
    if (!jvmti) {
        LOG_UNLESS_TOOL(request, "this JVM does not report its compiled code through JVMTI; the agent is off");
        return AGENT_REFUSED;
    }
    struct error error;
    struct agent *agent = allocate_agent(options, &error);
    if (!agent) {
        LOG_UNLESS_TOOL(request, "%s; the agent is off; name a folder with room with dir=PATH", error.text);
        (*jvmti)->DisposeEnvironment(jvmti);
        return AGENT_CANNOT_WRITE + error.system_code;
    }
    agent->java_vm = vm;
    agent->jvmti = jvmti;
    agent->options = *options;
    *options = (struct agent_options){0};
    bool has_marker = agent_files_map_marker(&agent->files, &error);
    vm_init(&agent->vm, jvmti);
    method_id_table_init(&agent->method_id_table, jvmti, &agent->vm);
    thread_log_init(&agent->threads, vm, jvmti, &agent->vm, &agent->files);
    code_log_init(&agent->code, vm, jvmti, &agent->vm, &agent->files, agent->options.jvm_names);
    method_table_init(&agent->method_table, jvmti, &agent->vm, &agent->files, &agent->code);
    pauses_init(&agent->pauses, &agent->files);
    struct sampling_context context = {.java_vm = vm,
                                       .jvmti = jvmti,
                                       .vm = &agent->vm,
                                       .pauses = &agent->pauses,
                                       .allocation_handlers = &sampling_callbacks_for_allocations};
    sampling_init(&agent->sampling, context, &agent->files, code_log_numbers(&agent->code));
    tenants_note_start(agent, request);
    if (!agent->options.quiet)
        LOG_UNLESS_TOOL(request, "jitdump in %s", agent_files_dump_path(&agent->files));
    if (!has_marker && request->sender == AGENT_SENDER_OTHER)
        code_log_warn(&agent->code, &error,
                      "perf will not see the marker, nor find the dump; if the folder is "
                      "mounted noexec, name another with dir=PATH");
    if (agent->options.perfmap)
        code_log_keep_perfmap(&agent->code);
    if (!jni && agent->options.unwind)
        start_stack_touch();
    setup_stacks(agent, &agent->options);
    setup_write_facts(agent);
    instance_publish(agent);
    if (!callbacks_listen(agent, jni)) {
        LOG_UNLESS_TOOL(request, "this JVM refuses to send events; the agent is off");
        instance_stop(agent, jni);
        return AGENT_REFUSED;
    }
    setup_sampling(agent, request, &agent->options);
    if (jni)
        setup_after_attach(agent, jni);
    return AGENT_OK;
}

/* A second load adds what it can to the running agent. */
static jint extend(struct agent *agent, JNIEnv *jni, const struct agent_request *request,
                   const struct agent_options *options) {
    const struct agent_options *first = &agent->options;
    AUTO(buffer) struct buffer ignored = {0};
    if (options->dir && (!first->dir || strcmp(options->dir, first->dir) != 0))
        buffer_append_text(&ignored, " dir=");
    if (options->jvm_names && !first->jvm_names)
        buffer_append_text(&ignored, " names=");
    if (options->max_size && options->max_size != agent_files_max_size(&agent->files))
        buffer_append_text(&ignored, " maxsize=");
    const char *path = agent_files_dump_path(&agent->files);
    bool needs_new_files = tenants_note_load(agent, request);
    if (code_log_is_stopped(&agent->code))
        LOG_UNLESS_TOOL(request, "the agent has stopped writing to %s; detach it, then attach again", path);
    else if (ignored.size)
        LOG_UNLESS_TOOL(request, "the agent is already running, with its jitdump in %s; ignored:%s", path,
                        buffer_text(&ignored));
    if (options->perfmap)
        code_log_keep_perfmap(&agent->code);
    bool had_method_table = method_table_is_on(&agent->method_table);
    setup_stacks(agent, options);
    setup_sampling(agent, request, options);
    if (needs_new_files)
        upkeep_renew(agent, jni);
    else if (jni)
        callbacks_catch_up_on_threads(agent, jni);
    if (jni && !had_method_table)
        callbacks_start_method_table(agent, jni);
    if (!needs_new_files && (options->perfmap || options->unwind))
        code_log_replay(&agent->code);
    return AGENT_OK;
}

static jint detach(struct agent *agent, JNIEnv *jni) {
    if (!agent)
        return AGENT_OK;
    thread_log_look(&agent->threads, jni);
    callbacks_flush(agent, jni);
    instance_stop(agent, jni);
    if (malloc_trim)
        malloc_trim(0);
    return AGENT_OK;
}

static jint resume(struct agent *agent, const char *pattern) {
    size_t count = 0;
    for (size_t i = 0; agent && i < agent->watch_count; i++)
        count += watch_resume(agent->watches[i], pattern);
    return count ? AGENT_OK : AGENT_NONE_HELD;
}

/* The place among the agent's watches of the one with these options; past the last if there is none. */
static size_t find_watch(const struct agent *agent, const struct agent_options *options) {
    size_t i = 0;
    while (i < agent->watch_count && !watch_has_options(agent->watches[i], options->text))
        i++;
    return i;
}

/* Sets `*watch` if the options ask for one that is not yet there. */
static jint prepare_watch(JavaVM *vm, const struct agent *agent, const struct agent_request *request,
                          const struct agent_options *options, bool is_attach, struct watch **watch) {
    if (!agent_options_watch(options) || (agent && find_watch(agent, options) < agent->watch_count))
        return AGENT_OK;
    bool is_full = agent && agent->watch_count == MOST_WATCHES;
    struct error error;
    if (is_full)
        error_format(&error, 0, "events, counts or points have been asked for too often; detach first");
    else
        *watch = watch_create(vm, options->text, is_attach, &error);
    if (*watch)
        return AGENT_OK;
    LOG_UNLESS_TOOL(request, "%s%s", error.text, is_attach ? "" : "; events=, count=, start=, stop= and hold= are off");
    return is_full && request->sender != AGENT_SENDER_OTHER ? AGENT_TOO_MANY : AGENT_REFUSED;
}

static void add_watch(struct agent *agent, struct watch *watch, JNIEnv *jni) {
    watch_prepare(watch, &agent->files, &agent->vm, watch_callbacks_native_entry, jni);
    agent->watches[agent->watch_count] = watch;
    agent->watch_count++;
    watch_listen(watch, &watch_callbacks);
    if (jni)
        watch_go_live(watch, jni);
}

/* The capabilities are taken first, so that an attach which cannot have them changes nothing. */
static jint start_or_extend(JavaVM *vm, JNIEnv *jni, const struct agent_request *request,
                            struct agent_options *options) {
    struct agent *agent = instance_get();
    bool wants_watch = agent_options_watch(options);
    size_t place = agent ? find_watch(agent, options) : 0;
    struct watch *watch = NULL;
    jint status = prepare_watch(vm, agent, request, options, jni, &watch);
    if (status != AGENT_OK && jni)
        return status;
    if (agent)
        status = extend(agent, jni, request, options);
    else
        status = start(vm, jni, request, options);
    if (status != AGENT_OK) {
        watch_destroy(watch, NULL);
        return status;
    }
    agent = instance_get();
    if (watch)
        add_watch(agent, watch, jni);
    if (wants_watch && place < agent->watch_count)
        tenants_note_watch(agent, request, place);
    if (jni)
        sampling_callbacks_settle(agent, jni);
    bool tells_stop = request->sender != AGENT_SENDER_OTHER && code_log_is_stopped(&agent->code);
    return tells_stop ? AGENT_HAS_STOPPED : AGENT_OK;
}

static void vacate_seats(struct agent *agent, JNIEnv *jni, uint64_t seats) {
    tenants_vacate(agent, jni, seats);
    sampling_drop_wishes(&agent->sampling, seats);
    sampling_callbacks_settle(agent, jni);
}

/* Only here is it known for certain that the user has not asked for the agent meanwhile. */
static jint let_recorders_leave(struct agent *agent, JNIEnv *jni, const struct agent_request *request, bool is_last) {
    if (!agent)
        return AGENT_OK;
    if (is_last && tenants_are_all_recorders(agent))
        return detach(agent, jni);
    thread_log_look(&agent->threads, jni);
    thread_log_flush(&agent->threads);
    vacate_seats(agent, jni, request->seats);
    return AGENT_OK;
}

/* A recorder that gave up while the JVM was stopped in the middle of its request will not come back to leave. */
static jint join(JavaVM *vm, JNIEnv *jni, const struct agent_request *request, struct agent_options *options) {
    bool was_running = instance_get();
    jint status = start_or_extend(vm, jni, request, options);
    struct agent *agent = instance_get();
    if (!agent || !agent_request_is_withdrawn(request))
        return status;
    if (was_running) {
        vacate_seats(agent, jni, request->seats);
    } else {
        sampling_callbacks_stop(agent, jni);
        tenants_remove_files(agent);
        instance_stop(agent, jni);
    }
    return AGENT_WITHDRAWN;
}

/* `jni` is NULL at start-up. */
static jint load(JavaVM *vm, JNIEnv *jni, const struct agent_request *request, const char *text) {
    AUTO(agent_options) struct agent_options options;
    struct error error;
    if (!agent_options_init(&options, text, &error)) {
        log_line("%s", error.text);
        return AGENT_BAD_OPTION;
    }
    if (!jni && (options.detach || options.resumed)) {
        log_line("the options \"detach\" and \"resume\" are for attaching only");
        return AGENT_BAD_OPTION;
    }
    WITH_TURN(LONGEST_WAIT_SECONDS);
    if (!has_turn) {
        LOG_UNLESS_TOOL(request, "an earlier load of the agent has not ended; try again");
        return AGENT_BUSY;
    }
    struct agent *agent = instance_get();
    if (request->sender == AGENT_SENDER_LEAVING)
        return let_recorders_leave(agent, jni, request, options.detach);
    if (options.detach) {
        if (agent && tenants_note_load(agent, request))
            upkeep_renew(agent, jni);
        return detach(agent, jni);
    }
    if (options.resumed)
        return resume(agent, options.resumed);
    if (request->sender == AGENT_SENDER_JOINING)
        return join(vm, jni, request, &options);
    return start_or_extend(vm, jni, request, &options);
}

/* NULL if this is the first copy. */
static entry_point *find_in_first_copy(const char *name, entry_point *own) {
    entry_point *entry = (entry_point *)first_copy_find(name);
    return entry == own ? NULL : entry;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    entry_point *first = find_in_first_copy("Agent_OnLoad", Agent_OnLoad);
    if (first)
        return first(vm, options, reserved);
    jint status = load(vm, NULL, &(struct agent_request){0}, options);
    /* Only a wrong option may keep the program from running. */
    return status == AGENT_BAD_OPTION ? JNI_ERR : JNI_OK;
}

/* The JVM passes NULL in `reserved`. A later copy passes the request there, where release 0.1.0 does not look. */
JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    struct agent_request request = {0};
    if (reserved)
        request = *(const struct agent_request *)reserved;
    else if (options)
        options += agent_request_parse(&request, options);
    if (agent_request_is_withdrawn(&request))
        return AGENT_WITHDRAWN;
    entry_point *first = find_in_first_copy("Agent_OnAttach", Agent_OnAttach);
    if (first)
        return first(vm, options, &request);
    JNIEnv *jni;
    if ((*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_1_6) != JNI_OK)
        return AGENT_REFUSED;
    return load(vm, jni, &request, options);
}

JNIEXPORT void JNICALL Agent_OnUnload(UNUSED JavaVM *vm) {
    WITH_AGENT;
    if (agent)
        agent_files_close(&agent->files, SIDECAR_EXITED);
}
