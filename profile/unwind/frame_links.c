/* The rules that unwind a copied stack also say whether the code has a frame. */
#include "profile/unwind/frame_links.h"

#include "base/cleanup.h"
#include "profile/unwind/location_rules.h"
#include "profile/unwind/traced_rules.h"

enum { STEPS_IN_PROLOGUE = 48 }; /* with a check of the receiver, and a probe of each page of a large frame */

enum { STEPS_IN_STUB_PROLOGUE = 2 };

static bool leaves_fp_alone(const struct unwind_rule *rule) {
    return rule_value_equals(rule->caller_fp, RULE_SUM(BASE_FP, 0));
}

static enum frame_link native_link(const struct processor *processor, struct images *images,
                                   const struct location *location) {
    /* HotSpot is always built with frame pointers, and most native callers are its own. */
    if (location->image->is_generated || (location->image->is_jvm && location->is_return))
        return LINK_TO_CALLER;
    struct unwind_rule rule = location_rules_find(processor, images, location, false);
    if (rule.kind == RULE_SIGNAL)
        return LINK_PAST_CALLER;
    if (rule.kind != RULE_VALUES || rule.caller_sp.base == BASE_FP)
        return LINK_TO_CALLER;
    /* The tables show the pointer as saved just after it is pushed, and also after it is popped again. */
    bool is_at_edge = !location->is_return && rule.caller_sp.offsets[0] <= 2 * PROCESSOR_WORD;
    return leaves_fp_alone(&rule) || is_at_edge ? LINK_PAST_CALLER : LINK_ASTRAY;
}

/* If the instruction is one by which a prologue makes the frame pointer its own: where that leads before it. */
static enum frame_link link_in_prologue(const struct trace *trace) {
    const struct register_numbers *numbers = &trace->processor->perf;
    const struct effect *first = trace->instruction.effects;
    if (!trace->instruction.effect_count || first->kind != EFFECT_SET || first->number != numbers->fp)
        return LINK_NOT_JUDGED;
    return first->base == numbers->sp ? LINK_PAST_CALLER : LINK_ASTRAY;
}

static enum frame_link link_on_leaving(const struct trace *trace) {
    if (traced_rules_is_call_stub(trace))
        return LINK_TO_CALLER;
    if (!trace_jumps_out(trace) && traced_rules_on_leaving_method(trace).kind == RULE_NONE)
        return LINK_NOT_JUDGED;
    return rule_value_equals(trace_fp(trace), RULE_SUM(BASE_FP, 0)) ? LINK_PAST_CALLER : LINK_TO_CALLER;
}

/* A method calls nothing before its frame is made, or after it is gone. */
static enum frame_link link_in_leaf_method(struct code_point point) {
    AUTO(trace) struct trace trace;
    trace_init(&trace, point, STEPS_IN_PROLOGUE);
    while (trace_next(&trace) && trace.instruction.flow != FLOW_CALL) {
        enum frame_link link = link_in_prologue(&trace);
        if (link == LINK_NOT_JUDGED)
            link = link_on_leaving(&trace);
        if (link != LINK_NOT_JUDGED)
            return link;
    }
    return LINK_TO_CALLER;
}

static enum frame_link method_link(struct code_point point) {
    enum frame_link link = point.is_return ? LINK_TO_CALLER : link_in_leaf_method(point);
    if (link != LINK_PAST_CALLER && !point.processor->keeps_frame_pointer(point.code))
        return LINK_NOT_KEPT;
    return link;
}

static bool is_making_frame(struct code_point point) {
    AUTO(trace) struct trace trace;
    trace_init(&trace, point, STEPS_IN_STUB_PROLOGUE);
    while (trace_next(&trace))
        if (link_in_prologue(&trace) == LINK_PAST_CALLER)
            return true;
    return false;
}

static enum frame_link stub_link(struct code_point point, enum stub_role role) {
    /* An adapter never has a frame, though it saves the frame pointer with all other registers around a call. */
    if (role == STUB_ADAPTER)
        return LINK_PAST_CALLER;
    struct unwind_rule rule = traced_rules_in_stub(point, role);
    bool is_in_doubt = rule.kind == RULE_NONE && rule.holds_at_calls && !point.is_return;
    bool lacks_frame = leaves_fp_alone(&rule) || is_making_frame(point);
    return is_in_doubt || lacks_frame ? LINK_PAST_CALLER : LINK_TO_CALLER;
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
        return traced_rules_in_interpreter(point).kind == RULE_BETWEEN_METHODS ? LINK_PAST_CALLER : LINK_TO_CALLER;
    return stub_link(point, stub_names_role(location->code->name));
}
