/* The mark that ends a stack of the agent's, such as "[new byte[]]", says what JFR has fields for. */
#include "report/jfr_events.h"

#include "base/cleanup.h"

static const struct {
    const char *name;
    enum jfr_type type;
} agent_events[] = {
    {"wall", JFR_WALL_CLOCK_SAMPLE},
    {"lock", JFR_MONITOR_ENTER},
    {"alloc", JFR_ALLOCATION_SAMPLE},
    {"live", JFR_LIVE_OBJECT},
};

enum jfr_type jfr_events_type_of(const struct sample_event *event) {
    if (event->is_cpu)
        return JFR_EXECUTION_SAMPLE;
    for (size_t i = 0; i < ARRAY_LENGTH(agent_events); i++)
        if (event->counts_weight && !strcmp(event->name, agent_events[i].name))
            return agent_events[i].type;
    return 0;
}

enum jfr_type jfr_events_type_alone(const struct sample_event *event) {
    enum jfr_type type = jfr_events_type_of(event);
    if (type)
        return type;
    return event->counts_weight && !strcmp(event->unit, "nanoseconds") ? JFR_WALL_CLOCK_SAMPLE : JFR_EXECUTION_SAMPLE;
}

static bool starts_with(const char *text, const char *prefix) {
    return !strncmp(text, prefix, strlen(prefix));
}

/* NULL if the stack is empty. */
static const struct frame *leaf_of(struct stack stack) {
    return stack.depth ? &stack.places[0]->frames.items[stack.places[0]->frames.count - 1] : NULL;
}

/* "" if the stack ends in none. */
static const char *last_mark(const struct profile *profile, struct stack stack) {
    const struct frame *leaf = leaf_of(stack);
    return leaf && leaf->kind == FRAME_MARK ? profile_text(profile, leaf->name) : "";
}

static enum jfr_thread_state wall_state(const char *mark) {
    static const char *const waits[] = {"[sleeping]", "[waiting]", "[in native]", "[lock ", "[JVM pause]"};
    for (size_t i = 0; i < ARRAY_LENGTH(waits); i++)
        if (starts_with(mark, waits[i]))
            return JFR_STATE_SLEEPING;
    return JFR_STATE_RUNNABLE;
}

/* Takes the mark that has this opening off the stack, and gives its class; 0 if there is no such mark. */
static uint32_t take_class(struct jfr_stacks *stacks, struct stack *stack, const char *opening) {
    const char *mark = last_mark(stacks->profile, *stack);
    if (!starts_with(mark, opening))
        return 0;
    stack->places++;
    stack->depth--;
    const char *name = mark + strlen(opening);
    size_t length = strlen(name);
    return jfr_stacks_add_class(stacks, name, length ? length - 1 : 0);
}

/* Where the wait has no frames, only the lock's class tells. */
static bool is_parked(const struct profile *profile, const char *mark, struct stack callers) {
    const struct frame *leaf = leaf_of(callers);
    if (!leaf || !frame_is_method(leaf))
        return starts_with(mark, "[lock java.util.concurrent.locks.");
    const char *name = profile_text(profile, leaf->name);
    return !strcmp(name, "jdk.internal.misc.Unsafe.park") || !strcmp(name, "sun.misc.Unsafe.park");
}

/* The sample of a wait is dated at its middle. */
static void convert_wait(struct jfr_stacks *stacks, struct stack *stack, struct jfr_event *event) {
    const char *mark = last_mark(stacks->profile, *stack);
    event->class = take_class(stacks, stack, "[lock ");
    if (is_parked(stacks->profile, mark, *stack))
        event->type = JFR_THREAD_PARK;
    uint64_t half = event->amount / 2;
    event->ticks = event->ticks > half ? event->ticks - half : 0;
}

struct jfr_event jfr_events_convert(struct jfr_stacks *stacks, enum jfr_type type, const struct sample *sample,
                                    uint64_t start) {
    struct jfr_event event = {.amount = sample->weight, .type = type};
    if (sample->time != UINT64_MAX && sample->time > start)
        event.ticks = sample->time - start;
    struct sample shown = *sample;
    if (type == JFR_EXECUTION_SAMPLE)
        event.state = JFR_STATE_DEFAULT;
    else if (type == JFR_WALL_CLOCK_SAMPLE)
        event.state = wall_state(last_mark(stacks->profile, shown.stack));
    else if (type == JFR_MONITOR_ENTER)
        convert_wait(stacks, &shown.stack, &event);
    else
        event.class = take_class(stacks, &shown.stack, "[new ");
    event.thread = jfr_stacks_add_thread(stacks, &shown);
    event.stack = jfr_stacks_add_stack(stacks, &shown);
    return event;
}
