/* The rules that unwind a copied stack also say whether the code has a frame. */
#include "profile/unwind/frame_links.h"

#include "base/cleanup.h"
#include "profile/unwind/exits.h"
#include "profile/unwind/location_rules.h"
#include "profile/unwind/traced_rules.h"

enum { STEPS_IN_PROLOGUE = 48 }; /* with a check of the receiver, and a probe of each page of a large frame */

enum { STEPS_IN_STUB_PROLOGUE = 2, STEPS_AT_NATIVE_EDGE = 48 };

static bool leaves_fp_alone(const struct unwind_rule *rule) {
    return rule_value_equals(rule->caller_fp, RULE_SUM(BASE_FP, 0));
}

/* For code that leaves the frame pointer alone. */
static enum frame_link link_without_frame(const struct unwind_rule *rule, struct code_point point) {
    bool is_in_link = processor_has_link(point.processor) &&
                      rule_value_equals(rule->return_address, RULE_REGISTER(point.processor->perf.link));
    return is_in_link && !point.is_return ? LINK_BY_REGISTER : LINK_PAST_CALLER;
}

/* For code that has called nothing yet. */
static enum frame_link link_before_frame(struct code_point point) {
    return processor_has_link(point.processor) && !point.is_return ? LINK_BY_REGISTER : LINK_PAST_CALLER;
}

/* If the instruction is one by which a prologue makes the frame pointer its own: where that leads before it. */
static enum frame_link link_in_prologue(const struct trace *trace) {
    const struct register_numbers *numbers = &trace->processor->perf;
    const struct effect *first = trace->instruction.effects;
    if (!trace->instruction.effect_count || first->kind != EFFECT_SET || first->number != numbers->fp)
        return LINK_NOT_JUDGED;
    return first->base == numbers->sp ? LINK_PAST_CALLER : LINK_ASTRAY;
}

static bool is_making_frame(struct code_point point, size_t most_steps) {
    AUTO(trace) struct trace trace;
    trace_init(&trace, point, most_steps);
    while (trace_next(&trace) && trace.instruction.flow == FLOW_NEXT)
        if (link_in_prologue(&trace) == LINK_PAST_CALLER)
            return true;
    return false;
}

/* The tables show the frame pointer as saved before a prologue has set it, and after an epilogue has loaded it again.
 * Then the code sets it, or leaves, or jumps to a function that does, without having loaded it. */
static bool is_at_native_edge(struct code_point point) {
    AUTO(trace) struct trace trace;
    trace_init(&trace, point, STEPS_AT_NATIVE_EDGE);
    while (trace_next(&trace) && trace.instruction.flow != FLOW_CALL && !trace_fp(&trace).loads) {
        if (link_in_prologue(&trace) == LINK_PAST_CALLER || trace.instruction.flow == FLOW_RETURN)
            return true;
        if (point.processor->exits->is_tail_call(&trace))
            return true;
    }
    return false;
}

/* With a link register, the tables count from the stack pointer even in code that keeps a frame pointer. Such code
 * saves the two side by side. */
static enum frame_link link_in_frame_record(const struct unwind_rule *rule, struct code_point point) {
    if (rule->return_address.offsets[0] != rule->caller_fp.offsets[0] + PROCESSOR_WORD)
        return LINK_ASTRAY;
    return !point.is_return && is_at_native_edge(point) ? LINK_BY_REGISTER : LINK_TO_CALLER;
}

static enum frame_link native_link(const struct processor *processor, struct images *images,
                                   const struct location *location) {
    /* HotSpot is always built with frame pointers, and most native callers are its own. */
    if (location->image->is_generated || (location->image->is_jvm && location->is_return))
        return LINK_TO_CALLER;
    struct unwind_rule rule = location_rules_find(processor, images, location, false);
    struct code_point point = location_rules_point(processor, location);
    if (rule.kind == RULE_SIGNAL)
        return processor_has_link(processor) ? LINK_STALE : LINK_PAST_CALLER;
    if (rule.kind != RULE_VALUES || rule.caller_sp.base == BASE_FP)
        return LINK_TO_CALLER;
    if (leaves_fp_alone(&rule))
        return link_without_frame(&rule, point);
    if (processor_has_link(processor))
        return link_in_frame_record(&rule, point);
    /* The tables show the pointer as saved just after it is pushed, and also after it is popped again. */
    bool is_at_edge = !location->is_return && rule.caller_sp.offsets[0] <= 2 * PROCESSOR_WORD;
    return is_at_edge ? LINK_PAST_CALLER : LINK_ASTRAY;
}

static enum frame_link link_on_leaving(const struct trace *trace, struct code_point point) {
    if (traced_rules_is_call_stub(trace))
        return LINK_TO_CALLER;
    struct unwind_rule rule = traced_rules_on_leaving_method(trace);
    if (!trace_jumps_out(trace) && rule.kind == RULE_NONE)
        return LINK_NOT_JUDGED;
    return rule_value_equals(trace_fp(trace), RULE_SUM(BASE_FP, 0)) ? link_without_frame(&rule, point) : LINK_TO_CALLER;
}

/* A method calls nothing before its frame is made, or after it is gone. */
static enum frame_link link_in_leaf_method(struct code_point point) {
    AUTO(trace) struct trace trace;
    trace_init(&trace, point, STEPS_IN_PROLOGUE);
    while (trace_next(&trace) && trace.instruction.flow != FLOW_CALL) {
        enum frame_link link = link_in_prologue(&trace);
        if (link == LINK_NOT_JUDGED)
            link = link_on_leaving(&trace, point);
        if (link != LINK_NOT_JUDGED)
            return link;
    }
    return LINK_TO_CALLER;
}

static enum frame_link method_link(struct code_point point) {
    if (traced_rules_is_in_inner_frame(point))
        return LINK_TO_OWN_FRAME;
    enum frame_link link = point.is_return ? LINK_TO_CALLER : link_in_leaf_method(point);
    uint64_t prologue_end = point.processor->find_prologue_end(point.code);
    if (link == LINK_PAST_CALLER && point.offset < prologue_end)
        return link_before_frame(point);
    bool lacks_frame = link == LINK_PAST_CALLER || link == LINK_BY_REGISTER;
    return lacks_frame || prologue_end ? link : LINK_NOT_KEPT;
}

static enum frame_link interpreter_link(struct code_point point) {
    struct unwind_rule rule = traced_rules_in_interpreter(point);
    if (rule.kind != RULE_BETWEEN_METHODS)
        return rule.own_fp.loads ? LINK_TO_OWN_FRAME : LINK_TO_CALLER;
    if (!processor_has_link(point.processor) || leaves_fp_alone(&rule))
        return link_without_frame(&rule, point);
    return is_making_frame(point, 1) ? link_before_frame(point) : LINK_TO_CALLER;
}

/* The blobs for exceptions and for uncommon traps save the frame pointer, and leave it as their caller had it. */
static bool has_set_fp(struct code_point point) {
    uint64_t prologue_end = point.processor->find_prologue_end(point.code);
    return prologue_end && prologue_end <= point.offset;
}

static enum frame_link stub_link(struct code_point point, enum stub_role role) {
    /* On x86-64 an adapter never has a frame, though it saves the frame pointer with all others around a call. */
    if (role == STUB_ADAPTER && !processor_has_link(point.processor))
        return LINK_PAST_CALLER;
    struct unwind_rule rule = traced_rules_in_stub(point, role);
    if (leaves_fp_alone(&rule))
        return link_without_frame(&rule, point);
    if (is_making_frame(point, STEPS_IN_STUB_PROLOGUE))
        return rule.kind == RULE_NONE ? LINK_PAST_CALLER : link_before_frame(point);
    bool is_in_doubt = rule.kind == RULE_NONE && rule.holds_at_calls && !point.is_return;
    return is_in_doubt || !has_set_fp(point) ? LINK_PAST_CALLER : LINK_TO_CALLER;
}

enum frame_link frame_links_judge(const struct processor *processor, struct images *images,
                                  const struct location *location) {
    if (location->kind == LOCATION_NATIVE)
        return native_link(processor, images, location);
    if (location->kind != LOCATION_GENERATED || !location->code->dump->is_jvm)
        return LINK_TO_CALLER;
    struct code_point point = location_rules_point(processor, location);
    if (location_is_generated(location, FRAME_COMPILED))
        return method_link(point);
    if (location_is_generated(location, FRAME_INTERPRETED))
        return interpreter_link(point);
    return stub_link(point, stub_names_role(location->code->name));
}
