/* Chooses methods and fields, and sets breakpoints and watches on them.
 *
 * A method that holds a breakpoint stays interpreted, but everything else is compiled as usual. MethodEntry,
 * MethodExit and NotifyFramePop would put whole threads in the interpreter. */
#include "agent/watch/sites.h"

#include "agent/hotspot/class_version.h"
#include "agent/jvmti_text.h"
#include "agent/log.h"
#include "agent/watch/bytecode.h"
#include "agent/watch/describe.h"
#include "base/cleanup.h"
#include "base/text.h"

enum { ACC_NATIVE = 0x100, ACC_ABSTRACT = 0x400, COUNTED = 1 << POINT_ACTION_COUNT };

void sites_init(struct sites *sites, jvmtiEnv *jvmti, const struct vm *vm, const struct agent_options *options,
                natives_hook *native_hook, bool is_attach) {
    *sites = (struct sites){.jvmti = jvmti,
                            .vm = vm,
                            .options = options,
                            .native_hook = native_hook,

                            .has_seen_all_binds = !is_attach,
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    counts_init(&sites->counts);
}

void sites_go_live(struct sites *sites, JNIEnv *jni) {
    if (!sites->options->counted && !sites->options->counts_all)
        return;
    intrinsics_init(&sites->intrinsics, sites->vm, sites->jvmti, jni);
    (*jni)->GetJavaVM(jni, &sites->java_vm);
    sites->redefinitions = class_version_look_up_field(jni);
}

static void withdraw_site(struct sites *sites, JNIEnv *jni, const struct site *site) {
    jclass class = (*jni)->NewLocalRef(jni, site->class); /* NULL if it is unloaded */
    for (size_t i = 0; class && i < site->mark_count; i++)
        (*sites->jvmti)->ClearBreakpoint(sites->jvmti, site->id, site->marks[i].location);
    (*jni)->DeleteLocalRef(jni, class);
    (*jni)->DeleteWeakGlobalRef(jni, site->class);
}

void sites_deinit(struct sites *sites, JNIEnv *jni) {
    map_for_each (slot, &sites->by_id) {
        struct site *site = slot->value.pointer;
        if (jni)
            withdraw_site(sites, jni, site);
        free(site);
    }
    map_deinit(&sites->by_id);
    map_deinit(&sites->matched_patterns);
    intrinsics_deinit(&sites->intrinsics, jni);
    counts_deinit(&sites->counts);
}

const struct site *sites_find(struct sites *sites, jmethodID method) {
    SCOPE_LOCK(&sites->lock);
    return map_get(&sites->by_id, (uintptr_t)method).pointer;
}

unsigned site_roles(const struct site *site, jlocation location) {
    for (size_t i = 0; i < site->mark_count; i++)
        if (site->marks[i].location == location)
            return site->marks[i].roles;
    return 0;
}

void sites_note_match(struct sites *sites, const char *pattern) {
    SCOPE_LOCK(&sites->lock);
    union map_value *slot = map_insert(&sites->matched_patterns, (uintptr_t)pattern);
    if (slot)
        slot->number = true;
}

void sites_warn_of_unmatched(struct sites *sites) {
    const struct agent_options *options = sites->options;
    SCOPE_LOCK(&sites->lock);
    for (const char *pattern = options->counted; pattern && *pattern; pattern = strchr(pattern, 0) + 1)
        if (!map_get(&sites->matched_patterns, (uintptr_t)pattern).number)
            log_line("count=%s matched no method that was loaded; give the class with its package", pattern);
    for (const struct point *point = options->points; point < options->points + POINT_ACTION_COUNT; point++)
        if (point->kind && !map_get(&sites->matched_patterns, (uintptr_t)point->pattern).number)
            log_line("the point %s matched nothing that was loaded; give the class with its package", point->text);
}

/* Whether the pattern could match something that starts with the text. Most classes are passed over by this. */
static bool could_match(const char *pattern, const char *start) {
    size_t literal = text_glob_prefix(pattern);
    size_t length = strlen(start);
    return !strncmp(pattern, start, literal < length ? literal : length);
}

/* Which points choose a method of this name, as bits, and COUNTED. */
static unsigned choose(struct sites *sites, const char *name, bool (*matches)(const char *, const char *)) {
    const struct agent_options *options = sites->options;
    unsigned chosen = 0;
    for (const char *pattern = options->counted; pattern && *pattern; pattern = strchr(pattern, 0) + 1) {
        if (!matches(pattern, name))
            continue;
        chosen |= COUNTED;
        if (matches == text_matches)
            sites_note_match(sites, pattern);
    }
    for (unsigned i = 0; i < POINT_ACTION_COUNT; i++)
        if (point_is_in_method(&options->points[i]) && matches(options->points[i].pattern, name))
            chosen |= 1U << i;
    return options->counts_all ? chosen & ~(unsigned)COUNTED : chosen;
}

static void mark_inexact(struct sites *sites, struct counter *counter, const char *reason) {
    SCOPE_LOCK(&sites->lock);
    if (!counter || counter->is_inexact)
        return;
    counter->is_inexact = true;
    if (!sites->has_warned_of_inexact)
        log_line("the count of %s.%s is not exact, because %s; all such counts have \"exact\": false", counter->names,
                 strchr(counter->names, 0) + 1, reason);
    sites->has_warned_of_inexact = true;
}

static struct counter *make_counter(struct sites *sites, JNIEnv *jni, jclass class, jmethodID id) {
    jvmtiEnv *jvmti = sites->jvmti;
    AUTO(jvmti_text) struct jvmti_text name = {jvmti, NULL};
    AUTO(jvmti_text) struct jvmti_text descriptor = {jvmti, NULL};
    AUTO(buffer) struct buffer class_name = {0};
    describe_class(&class_name, jvmti, class);
    if ((*jvmti)->GetMethodName(jvmti, id, &name.text, &descriptor.text, NULL))
        return NULL;
    struct counter *counter = counts_add(&sites->counts, buffer_text(&class_name), name.text, descriptor.text);
    struct intrinsics_question question = {class, buffer_text(&class_name), name.text, descriptor.text};
    if (intrinsics_may_include(&sites->intrinsics, jni, &question))
        mark_inexact(sites, counter, "the JVM may replace its calls with an intrinsic");
    return counter;
}

/* A breakpoint at index 0 also fires when a loop jumps back there, so such jumps and their other exits are marked. */
static void mark_loop(uint16_t *roles, const uint8_t *code, size_t size, size_t index, struct instruction jump) {
    bool loops = false;
    for (size_t i = 0; i < jump.target_count; i++)
        loops |= !bytecode_target(code, index, i);
    if (!loops)
        return;
    roles[index] |= SITE_LOOPS_TO_ENTRY;
    for (size_t i = 0; i < jump.target_count + jump.falls_through; i++) {
        int64_t next = i < jump.target_count ? bytecode_target(code, index, i) : (int64_t)(index + jump.size);
        if (next > 0 && next < (int64_t)size)
            roles[next] |= SITE_LEAVES_LOOP;
    }
}

static void mark_line(struct sites *sites, uint16_t *roles, size_t size, jmethodID id, unsigned action) {
    jint count = 0;
    jvmtiLineNumberEntry *entries = NULL;
    (*sites->jvmti)->GetLineNumberTable(sites->jvmti, id, &count, &entries);
    for (jint i = 0; entries && i < count; i++)
        if ((uint32_t)entries[i].line_number == sites->options->points[action].line &&
            (size_t)entries[i].start_location < size)
            roles[entries[i].start_location] |= (uint16_t)(1U << action);
    jvmti_free(sites->jvmti, entries);
}

/* Sets the roles of each index in the code. */
static void mark_code(struct sites *sites, uint16_t *roles, const uint8_t *code, size_t size, jmethodID id,
                      unsigned chosen) {
    const struct point *points = sites->options->points;
    bool needs_entry = chosen & COUNTED || chosen & agent_options_points(sites->options, POINT_ENTER);
    roles[0] = needs_entry ? SITE_ENTRY : 0;
    size_t index = 0;
    struct instruction instruction = bytecode_at(code, size, index);
    while (instruction.size) {
        roles[index] |= (uint16_t)(chosen & agent_options_points(sites->options, POINT_STEP));
        if (instruction.is_return)
            roles[index] |= (uint16_t)(chosen & agent_options_points(sites->options, POINT_EXIT));
        if (needs_entry)
            mark_loop(roles, code, size, index, instruction);
        index += instruction.size;
        instruction = bytecode_at(code, size, index);
    }
    for (unsigned i = 0; i < POINT_ACTION_COUNT; i++)
        if (chosen >> i & 1 && points[i].kind == POINT_LINE)
            mark_line(sites, roles, size, id, i);
}

/* Appends a struct site_mark for each place that needs a breakpoint. */
static bool find_marks(struct sites *sites, struct buffer *marks, jmethodID id, unsigned chosen) {
    jint size = 0;
    uint8_t *code = NULL;
    (*sites->jvmti)->GetBytecodes(sites->jvmti, id, &size, &code);
    AUTO_FREE uint16_t *roles = NULL;
    if (code && size > 0)
        roles = calloc((size_t)size, sizeof *roles);
    if (roles)
        mark_code(sites, roles, code, (size_t)size, id, chosen);
    for (jint i = 0; roles && i < size; i++)
        if (roles[i])
            buffer_append(marks, &(struct site_mark){(uint16_t)i, roles[i]}, sizeof(struct site_mark));
    jvmti_free(sites->jvmti, code);
    return roles && !marks->failed;
}

/* NULL if the method has a site already, or memory ran out. */
static struct site *add_site(struct sites *sites, JNIEnv *jni, jclass class, const struct site *fields,
                             const struct buffer *marks) {
    struct site *site = malloc(sizeof *site + marks->size);
    if (!site)
        return NULL;
    *site = *fields;
    site->class = (*jni)->NewWeakGlobalRef(jni, class);
    if (sites->redefinitions)
        site->version = class_version_own(jni, class, sites->redefinitions);
    site->mark_count = marks->size / sizeof(struct site_mark);
    if (marks->size)
        memcpy(site->marks, marks->data, marks->size);
    pthread_mutex_lock(&sites->lock);
    union map_value *slot = map_insert(&sites->by_id, (uintptr_t)site->id);
    bool is_new = slot && !slot->pointer;
    if (is_new)
        slot->pointer = site;
    pthread_mutex_unlock(&sites->lock);
    if (is_new)
        return site;
    (*jni)->DeleteWeakGlobalRef(jni, site->class);
    free(site);
    return NULL;
}

static void note_points(struct sites *sites, const struct site *site) {
    unsigned placed = site->points & ~agent_options_points(sites->options, POINT_LINE);
    for (size_t i = 0; i < site->mark_count; i++)
        placed |= site->marks[i].roles;
    for (unsigned i = 0; i < POINT_ACTION_COUNT; i++)
        if (placed >> i & 1)
            sites_note_match(sites, sites->options->points[i].pattern);
}

static void add_method(struct sites *sites, JNIEnv *jni, jclass class, jmethodID id, unsigned chosen) {
    jint modifiers = ACC_ABSTRACT;
    (*sites->jvmti)->GetMethodModifiers(sites->jvmti, id, &modifiers);
    if (modifiers & ACC_ABSTRACT)
        return;
    struct site fields = {.id = id, .points = chosen & (COUNTED - 1)};
    if (chosen & COUNTED || sites->options->counts_all)
        fields.counter = make_counter(sites, jni, class, id);
    AUTO(buffer) struct buffer marks = {0};
    bool is_native = modifiers & ACC_NATIVE;
    bool is_set;
    if (is_native) {
        is_set = natives_are_supported && sites->has_seen_all_binds;
        fields.points &= agent_options_points(sites->options, POINT_ENTER);
    } else {
        is_set = find_marks(sites, &marks, id, chosen);
    }
    const struct site *site = add_site(sites, jni, class, &fields, &marks);
    if (!site)
        return;
    note_points(sites, site);
    if (is_native)
        natives_set_hook(id, sites->native_hook);
    for (size_t i = 0; i < site->mark_count; i++)
        if ((*sites->jvmti)->SetBreakpoint(sites->jvmti, id, site->marks[i].location))
            is_set = false;
    if (!is_set && chosen & COUNTED)
        mark_inexact(sites, site->counter,
                     is_native ? "its native code cannot be wrapped here" : "it refused a breakpoint");
}

static void add_methods(struct sites *sites, JNIEnv *jni, jclass class) {
    jint count = 0;
    jmethodID *methods = NULL;
    (*sites->jvmti)->GetClassMethods(sites->jvmti, class, &count, &methods);
    AUTO(buffer) struct buffer name = {0};
    for (jint i = 0; methods && i < count; i++) {
        buffer_clear(&name);
        describe_method(&name, sites->jvmti, jni, methods[i], false);
        unsigned chosen = choose(sites, buffer_text(&name), text_matches);
        if (chosen)
            add_method(sites, jni, class, methods[i], chosen);
    }
    jvmti_free(sites->jvmti, methods);
}

static void watch_fields(struct sites *sites, JNIEnv *jni, jclass class, const struct point *point) {
    jvmtiEnv *jvmti = sites->jvmti;
    jint count = 0;
    jfieldID *fields = NULL;
    (*jvmti)->GetClassFields(jvmti, class, &count, &fields);
    for (jint i = 0; fields && i < count; i++) {
        AUTO(buffer) struct buffer name = {0};
        describe_field(&name, jvmti, jni, class, fields[i]);
        if (!text_matches(point->pattern, buffer_text(&name)))
            continue;
        sites_note_match(sites, point->pattern);
        if (point->kind == POINT_READ)
            (*jvmti)->SetFieldAccessWatch(jvmti, class, fields[i]);
        else
            (*jvmti)->SetFieldModificationWatch(jvmti, class, fields[i]);
    }
    jvmti_free(jvmti, fields);
}

void sites_add_class(struct sites *sites, JNIEnv *jni, jclass class) {
    AUTO(buffer) struct buffer name = {0};
    describe_class(&name, sites->jvmti, class);
    const struct point *points = sites->options->points;
    for (const struct point *point = points; point < points + POINT_ACTION_COUNT; point++)
        if (point->kind && !point_is_in_method(point) && !point_is_field(point) &&
            text_matches(point->pattern, buffer_text(&name)))
            sites_note_match(sites, point->pattern);
    buffer_append_byte(&name, '.');
    if (choose(sites, buffer_text(&name), could_match))
        add_methods(sites, jni, class);
    for (const struct point *point = points; point < points + POINT_ACTION_COUNT; point++)
        if (point_is_field(point) && could_match(point->pattern, buffer_text(&name)))
            watch_fields(sites, jni, class, point);
}

void *sites_bind(struct sites *sites, JNIEnv *jni, jmethodID method, void *function) {
    /* Until the JVM is up there are no sites, and at first no names, so those few methods are all wrapped. */
    AUTO(buffer) struct buffer name = {0};
    describe_method(&name, sites->jvmti, jni, method, false);
    if (strcmp(buffer_text(&name), "?") != 0) {
        unsigned chosen = choose(sites, buffer_text(&name), text_matches);
        if (!chosen)
            return function;
    }
    void *thunk = natives_wrap(method, function);
    const struct site *site = sites_find(sites, method);
    if (site) {
        bool is_hooked = natives_set_hook(method, sites->native_hook);
        if (!is_hooked)
            mark_inexact(sites, site->counter, "too many native methods are chosen");
    }
    return thunk ? thunk : function;
}

struct counter *sites_counter(struct sites *sites, JNIEnv *jni, jmethodID method) {
    const struct site *site = sites_find(sites, method);
    if (site)
        return site->counter;
    jclass class;
    if ((*sites->jvmti)->GetMethodDeclaringClass(sites->jvmti, method, &class))
        return NULL;
    struct counter *counter = make_counter(sites, jni, class, method);
    add_site(sites, jni, class, &(struct site){.id = method, .counter = counter}, &(struct buffer){0});
    return counter;
}

/* Appends a pointer to each site that counts with breakpoints. */
static void list_counting_sites(struct sites *sites, struct buffer *list) {
    SCOPE_LOCK(&sites->lock);
    map_for_each (slot, &sites->by_id) {
        const struct site *site = slot->value.pointer;
        if (site->counter && site->mark_count)
            buffer_append(list, &site, sizeof(struct site *));
    }
}

/* False also if its class is unloaded. */
static bool is_redefined(const struct sites *sites, JNIEnv *jni, const struct site *site) {
    jclass class = (*jni)->NewLocalRef(jni, site->class);
    if (!class)
        return false;
    jint version = class_version_own(jni, class, sites->redefinitions);
    (*jni)->DeleteLocalRef(jni, class);
    return version != site->version;
}

/* A redefinition drops a class's breakpoints. */
static void mark_redefined(struct sites *sites) {
    JNIEnv *jni;
    if (!sites->redefinitions || (*sites->java_vm)->GetEnv(sites->java_vm, (void **)&jni, JNI_VERSION_1_6) != JNI_OK)
        return;
    AUTO(buffer) struct buffer list = {0};
    list_counting_sites(sites, &list);
    const struct site **listed = (const struct site **)list.data;
    for (size_t i = 0; i < list.size / sizeof(struct site *); i++) {
        if (is_redefined(sites, jni, listed[i])) {
            SCOPE_LOCK(&sites->lock);
            listed[i]->counter->is_inexact = true;
        }
    }
}

void sites_write_counts(struct sites *sites, const struct agent_files *files) {
    mark_redefined(sites);
    counts_write(&sites->counts, files);
}
