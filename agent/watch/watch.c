/* A watch's life, and the capabilities and events that its options need. */
#include "agent/watch/watch.h"

#include <fcntl.h>

#include "agent/classes.h"
#include "agent/log.h"
#include "agent/threads.h"
#include "base/cleanup.h"
#include "base/descriptor.h"
#include "base/file.h"

#define NO_ENVIRONMENT "this JVM gives no second JVMTI environment"

static bool has_breakpoints(const struct agent_options *options) {
    bool has_any = options->counted && !options->counts_all;
    for (size_t i = 0; i < POINT_ACTION_COUNT; i++)
        has_any |= point_is_in_method(&options->points[i]);
    return has_any;
}

/* Those of the table that must be heard, whether or not they are stored. */
static uint32_t needed_events(const struct agent_options *options) {
    uint32_t events = options->events;
    if (agent_options_has_points(options) || options->counted)
        events |= EVENT_BIT(EVENT_CLASS_PREPARE);
    if (options->counted || options->counts_all)
        events |= EVENT_BIT(EVENT_DATA_DUMP_REQUEST);
    if (options->counts_all)
        events |= EVENT_BIT(EVENT_METHOD_ENTRY);
    if ((options->counted && !options->counts_all) || agent_options_points(options, POINT_ENTER))
        events |= EVENT_BIT(EVENT_NATIVE_METHOD_BIND);
    if (agent_options_points(options, POINT_EXIT) || agent_options_points(options, POINT_THROW))
        events |= EVENT_BIT(EVENT_EXCEPTION);
    if (agent_options_points(options, POINT_EXIT) || agent_options_points(options, POINT_CATCH))
        events |= EVENT_BIT(EVENT_EXCEPTION_CATCH);
    if (agent_options_points(options, POINT_LOAD))
        events |= EVENT_BIT(EVENT_CLASS_LOAD);
    return events;
}

static jvmtiCapabilities needed_capabilities(const struct agent_options *options) {
    uint32_t events = needed_events(options);
    jvmtiCapabilities needed = {
        .can_get_line_numbers = 1,
        .can_generate_breakpoint_events = has_breakpoints(options),
        .can_get_bytecodes = has_breakpoints(options),
        .can_generate_field_access_events = agent_options_points(options, POINT_READ) != 0,
        .can_generate_field_modification_events = agent_options_points(options, POINT_WRITE) != 0,
    };
#define ADD_CAPABILITY(name, constant, capability, cost)                                                               \
    needed.capability |= (events & EVENT_BIT(EVENT_##constant)) != 0;
    EVENT_TYPES(ADD_CAPABILITY)
    return needed;
}

/* A debugger that loads after us would find its capabilities taken. */
static bool is_debugger_requested(void) {
    AUTO(buffer) struct buffer flags = {0};
    struct error ignored;
    AUTO_CLOSE int fd = descriptor_open("/proc/self/cmdline", O_RDONLY, 0);
    if (fd >= 0)
        file_read_all(fd, "the command line", &flags, &ignored);
    static const char *const variables[] = {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"};
    for (size_t i = 0; i < ARRAY_LENGTH(variables); i++)
        buffer_append_string(&flags, getenv(variables[i]) ? getenv(variables[i]) : "");
    return flags.data &&
           (memmem(flags.data, flags.size, "-agentlib:jdwp", 14) || memmem(flags.data, flags.size, "-Xrunjdwp", 9));
}

static bool take_capabilities(struct watch *watch, bool is_attach, struct error *error) {
    jvmtiCapabilities needed = needed_capabilities(&watch->options);
    bool is_exclusive = needed.can_generate_breakpoint_events || needed.can_generate_field_access_events ||
                        needed.can_generate_field_modification_events;
    bool is_left_to_debugger = is_exclusive && is_debugger_requested();
    if (!is_left_to_debugger) {
        if ((*watch->jvmti)->AddCapabilities(watch->jvmti, &needed) == JVMTI_ERROR_NONE)
            return true;
    }
    if (is_attach)
        return error_set(error,
                         "these options need a capability that the JVM grants only at start-up, or that a debugger "
                         "holds; give them with -agentpath");
    return error_set(error, "a debugger (JDWP) or another agent holds the capability for breakpoints or field watches");
}

static bool set_up(struct watch *watch, JavaVM *vm, const char *options, bool is_attach, struct error *error) {
    if (!agent_options_init(&watch->options, options, error))
        return false;
    if ((*vm)->GetEnv(vm, (void **)&watch->jvmti, JVMTI_VERSION_1_0) != JNI_OK)
        return error_set(error, NO_ENVIRONMENT);
    return take_capabilities(watch, is_attach, error);
}

struct watch *watch_create(JavaVM *vm, const char *options, bool is_attach, struct error *error) {
    struct watch *watch = calloc(1, sizeof *watch);
    if (!watch) {
        error_format(error, 0, NO_ENVIRONMENT);
        return NULL;
    }
    if (set_up(watch, vm, options, is_attach, error))
        return watch;
    watch_destroy(watch, NULL);
    return NULL;
}

bool watch_has_options(const struct watch *watch, const char *options) {
    return !strcmp(watch->options.text, options);
}

static void listen_to(struct watch *watch, jvmtiEvent event, bool is_wanted) {
    (*watch->jvmti)->SetEventNotificationMode(watch->jvmti, is_wanted ? JVMTI_ENABLE : JVMTI_DISABLE, event, NULL);
}

static void announce_costs(const struct agent_options *options) {
    AUTO(buffer) struct buffer slow = {0};
    for (size_t i = 0; i < EVENT_TYPE_COUNT; i++)
        if (options->events & EVENT_BIT(i) && event_types[i].cost == EVENT_SLOW)
            buffer_printf(&slow, ", %s", event_types[i].name);
    if (options->counts_all)
        buffer_append_text(&slow, ", count=all");
    for (const struct point *point = options->points; point < options->points + POINT_ACTION_COUNT; point++)
        if (point_is_field(point))
            buffer_printf(&slow, ", waiting for %s", point->text);
    if (slow.size)
        log_line("with %s, every thread runs interpreted, perhaps a hundred times slower", buffer_text(&slow) + 2);
    for (const struct point *point = options->points; point < options->points + POINT_ACTION_COUNT; point++) {
        if (point_is_in_method(point)) {
            log_line(
                "a method that holds a point, as %s does, runs interpreted, though its callees are compiled; mark a "
                "thin caller, not a hot loop",
                point->pattern);
            return;
        }
    }
}

void watch_prepare(struct watch *watch, struct agent_files *files, const struct vm *vm, natives_hook *native_hook,
                   bool is_attach) {
    watch->files = files;
    watch->has_moving_waits = vm->release >= 24;
    watch->main_thread = is_attach ? 0 : threads_current_id();
    sites_init(&watch->sites, watch->jvmti, vm, &watch->options, native_hook, is_attach);
    actions_init(&watch->actions, &watch->options);
    announce_costs(&watch->options);
}

void watch_listen(struct watch *watch, const jvmtiEventCallbacks *callbacks) {
    (*watch->jvmti)->SetEventCallbacks(watch->jvmti, callbacks, sizeof *callbacks);
    /* The agent's own callbacks pass these two on, so that they come while the files are open. */
    uint32_t events = needed_events(&watch->options) & ~(EVENT_BIT(EVENT_VM_INIT) | EVENT_BIT(EVENT_VM_DEATH));
    events &= ~EVENT_BIT(EVENT_SINGLE_STEP); /* JDK 11 sends none unless it is enabled once the JVM is up */
#define LISTEN(name, constant, capability, cost)                                                                       \
    if (events & EVENT_BIT(EVENT_##constant))                                                                          \
        listen_to(watch, JVMTI_EVENT_##constant, true);
    EVENT_TYPES(LISTEN)
    if (has_breakpoints(&watch->options))
        listen_to(watch, JVMTI_EVENT_BREAKPOINT, true);
    watch_update_field_events(watch);
}

static bool is_any_waiting(const struct watch *watch, unsigned points) {
    for (unsigned i = 0; i < POINT_ACTION_COUNT; i++)
        if (points >> i & 1 && !actions_is_idle(&watch->actions, i))
            return true;
    return false;
}

/* No lock may be held across the call into the JVM, so a thread can overwrite a newer setting with its older one. But
 * each looks again afterwards, and so the last leaves the right one. */
static void update_field_event(struct watch *watch, enum point_kind kind, jvmtiEvent event) {
    unsigned points = agent_options_points(&watch->options, kind);
    if (!points)
        return;
    bool is_needed;
    do {
        is_needed = is_any_waiting(watch, points);
        listen_to(watch, event, is_needed);
    } while (is_needed != is_any_waiting(watch, points));
}

void watch_update_field_events(struct watch *watch) {
    update_field_event(watch, POINT_READ, JVMTI_EVENT_FIELD_ACCESS);
    update_field_event(watch, POINT_WRITE, JVMTI_EVENT_FIELD_MODIFICATION);
}

void watch_add_class(struct watch *watch, JNIEnv *jni, jclass class) {
    if (watch->is_live)
        sites_add_class(&watch->sites, jni, class);
}

static void add_earlier_class(void *watch, JNIEnv *jni, jclass class) {
    watch_add_class(watch, jni, class);
}

void watch_go_live(struct watch *watch, JNIEnv *jni) {
    if (watch->has_moving_waits)
        virtual_ids_init(&watch->virtual_ids, jni);
    sites_go_live(&watch->sites, jni);
    watch->is_live = true;
    if (watch->options.events & EVENT_BIT(EVENT_SINGLE_STEP))
        listen_to(watch, JVMTI_EVENT_SINGLE_STEP, true);
    if (watch->options.counted || agent_options_has_points(&watch->options))
        classes_for_each(watch->jvmti, jni, add_earlier_class, watch);
}

void watch_bind(struct watch *watch, JNIEnv *jni, jmethodID method, void *function, void **bound) {
    if (watch->options.counted || agent_options_points(&watch->options, POINT_ENTER))
        *bound = sites_bind(&watch->sites, jni, method, function);
}

void watch_write_counts(struct watch *watch) {
    if (watch->options.counted || watch->options.counts_all)
        sites_write_counts(&watch->sites, watch->files);
}

size_t watch_resume(struct watch *watch, const char *pattern) {
    return actions_resume(&watch->actions, pattern);
}

void watch_finish(struct watch *watch) {
    watch_write_counts(watch);
    sites_warn_of_unmatched(&watch->sites);
}

void watch_silence(struct watch *watch) {
    (*watch->jvmti)->SetEventCallbacks(watch->jvmti, NULL, 0);
    actions_close(&watch->actions);
}

void watch_destroy(struct watch *watch, JNIEnv *jni) {
    if (!watch)
        return;
    if (watch->files)
        sites_deinit(&watch->sites, jni);
    if (watch->jvmti)
        (*watch->jvmti)->DisposeEnvironment(watch->jvmti);
    agent_options_deinit(&watch->options);
    free(watch);
}
