/* Counts and points. */
#include "agent/watch/triggers.h"

#include "agent/watch/describe.h"
#include "agent/watch/events.h"
#include "base/cleanup.h"
#include "base/text.h"

/* Kept as the value of JVMTI's thread-local pointer, which also follows a virtual thread. */
union thread_state {
    void *stored;
    struct {
        uint16_t is_looping; /* the last breakpoint was on a jump to index 0 */
        /* While an exception is in flight: for each exit point, how many of its frames were on the stack. */
        uint16_t frames[POINT_ACTION_COUNT];
    };
};

static union thread_state load_state(const struct trigger *at) {
    union thread_state state = {NULL};
    (*at->watch->jvmti)->GetThreadLocalStorage(at->watch->jvmti, NULL, &state.stored);
    return state;
}

static void store_state(const struct trigger *at, union thread_state before, union thread_state state) {
    if (state.stored != before.stored)
        (*at->watch->jvmti)->SetThreadLocalStorage(at->watch->jvmti, NULL, state.stored);
}

static bool is_thread_admitted(const struct trigger *at) {
    if (!at->watch->options.thread)
        return true;
    AUTO(buffer) struct buffer thread = {0};
    return watch_event_name_thread(at->watch, at->jni, NULL, &thread);
}

static void count(const struct trigger *at, struct counter *counter) {
    if (counter && is_thread_admitted(at))
        atomic_fetch_add_explicit(&counter->count, 1, memory_order_relaxed);
}

/* `what` is a class or a field, or NULL. */
static void arrive(const struct trigger *at, unsigned points, const char *what) {
    struct watch *watch = at->watch;
    for (unsigned i = 0; i < POINT_ACTION_COUNT; i++)
        if (actions_is_idle(&watch->actions, i) && !(i == POINT_STOP && points & 1 << POINT_START))
            points &= ~(1U << i);
    if (!points)
        return;
    AUTO(buffer) struct buffer thread = {0};
    bool is_admitted = watch_event_name_thread(watch, at->jni, NULL, &thread);
    if (!is_admitted)
        return;
    AUTO(buffer) struct buffer place = {0};
    buffer_printf(&place, "%s%s", what ? what : "", what && at->method ? " in " : "");
    if (at->method) {
        describe_method(&place, watch->jvmti, at->jni, at->method, false);
        uint32_t line = describe_line(watch->jvmti, at->method, at->location);
        if (line)
            buffer_printf(&place, ":%u", line);
    }
    actions_arrive(&watch->actions, points, buffer_text(&thread), buffer_text(&place));
    watch_update_field_events(watch);
}

static void count_exit_frames(const struct trigger *at, uint16_t frames[POINT_ACTION_COUNT]) {
    jvmtiEnv *jvmti = at->watch->jvmti;
    unsigned exits = agent_options_points(&at->watch->options, POINT_EXIT);
    jint depth = 0;
    (*jvmti)->GetFrameCount(jvmti, NULL, &depth);
    if (depth <= 0)
        return;
    AUTO_FREE jvmtiFrameInfo *stack = malloc((size_t)depth * sizeof *stack);
    if (!stack)
        return;
    if ((*jvmti)->GetStackTrace(jvmti, NULL, 0, depth, stack, &depth))
        return;
    for (jint i = 0; i < depth; i++) {
        const struct site *site = sites_find(&at->watch->sites, stack[i].method);
        for (unsigned action = 0; site && action < POINT_ACTION_COUNT; action++)
            if ((site->points & exits) >> action & 1 && frames[action] < UINT16_MAX)
                frames[action]++;
    }
}

/* Each frame of an exit point that was there at the throw, and is not among those left, has been popped. */
static void leave_frames(const struct trigger *at, const uint16_t *before, const uint16_t *left) {
    for (unsigned action = 0; action < POINT_ACTION_COUNT; action++)
        for (int popped = before[action] - left[action]; popped > 0; popped--)
            arrive(at, 1U << action, "an exception's way out");
}

static bool is_unwinding(union thread_state state) {
    state.is_looping = false;
    return state.stored;
}

static void settle_exception(const struct trigger *at) {
    union thread_state state = load_state(at);
    if (!is_unwinding(state))
        return;
    union thread_state left = {NULL};
    store_state(at, state, left);
    count_exit_frames(at, left.frames);
    leave_frames(at, state.frames, left.frames);
}

static void enter(const struct trigger *at, const struct site *site, unsigned points) {
    if (!at->watch->options.counts_all)
        count(at, site->counter);
    arrive(at, points | (site->points & agent_options_points(&at->watch->options, POINT_ENTER)), NULL);
}

void triggers_breakpoint(const struct trigger *at) {
    const struct site *site = sites_find(&at->watch->sites, at->method);
    if (!site)
        return;
    union thread_state state = load_state(at);
    if (is_unwinding(state))
        settle_exception(at); /* native code has swallowed it */
    unsigned roles = site_roles(site, at->location);
    unsigned points = roles & (SITE_ENTRY - 1);
    union thread_state next = {NULL};
    next.is_looping = (roles & SITE_LOOPS_TO_ENTRY) != 0;
    store_state(at, state, next);
    if (roles & SITE_ENTRY && !state.is_looping)
        enter(at, site, points);
    else
        arrive(at, points, NULL);
}

void triggers_native_entry(const struct trigger *at) {
    const struct site *site = sites_find(&at->watch->sites, at->method);
    if (site)
        enter(at, site, 0);
}

void triggers_method_entry(const struct trigger *at) {
    if (!at->watch->options.counts_all)
        return;
    struct counter *counter = sites_counter(&at->watch->sites, at->jni, at->method);
    count(at, counter);
}

static unsigned matching(const struct trigger *at, enum point_kind kind, const char *name) {
    unsigned points = agent_options_points(&at->watch->options, kind);
    for (unsigned i = 0; i < POINT_ACTION_COUNT; i++)
        if (points >> i & 1 && !text_matches(at->watch->options.points[i].pattern, name))
            points &= ~(1U << i);
    return points;
}

/* As in a catch clause, a class stands for its subclasses too. */
static void match_exception(const struct trigger *at, enum point_kind kind, jobject exception) {
    if (!agent_options_points(&at->watch->options, kind))
        return;
    AUTO(buffer) struct buffer name = {0};
    unsigned points = 0;
    for (jclass class = (*at->jni)->GetObjectClass(at->jni, exception); class;
         class = (*at->jni)->GetSuperclass(at->jni, class)) {
        size_t offset = name.size;
        describe_class(&name, at->watch->jvmti, class);
        points |= matching(at, kind, name.failed ? "" : buffer_text(&name) + offset);
        buffer_append_byte(&name, 0);
    }
    arrive(at, points, buffer_text(&name));
}

void triggers_throw(const struct trigger *at, jobject exception, bool is_caught) {
    settle_exception(at);
    match_exception(at, POINT_THROW, exception);
    if (!agent_options_points(&at->watch->options, POINT_EXIT))
        return;
    union thread_state state = {NULL};
    union thread_state none = {NULL};
    count_exit_frames(at, state.frames);
    if (is_caught)
        store_state(at, none, state);
    else
        leave_frames(at, state.frames, none.frames);
}

void triggers_catch(const struct trigger *at, jobject exception) {
    settle_exception(at);
    match_exception(at, POINT_CATCH, exception);
}

void triggers_field(const struct trigger *at, enum point_kind kind, jclass class, jfieldID field) {
    AUTO(buffer) struct buffer name = {0};
    describe_field(&name, at->watch->jvmti, at->jni, class, field);
    arrive(at, matching(at, kind, buffer_text(&name)), buffer_text(&name));
}

void triggers_class(const struct trigger *at, enum point_kind kind, jclass class) {
    if (!agent_options_points(&at->watch->options, kind))
        return;
    AUTO(buffer) struct buffer name = {0};
    describe_class(&name, at->watch->jvmti, class);
    arrive(at, matching(at, kind, buffer_text(&name)), buffer_text(&name));
}
