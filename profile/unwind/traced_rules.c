/* Follows each way through the code, and weighs what the processor's exits make of them. */
#include "profile/unwind/traced_rules.h"

#include "base/cleanup.h"
#include "format/sidecar_reader.h"
#include "profile/unwind/exits.h"

/* In instructions. The longest stubs are unrolled ciphers; a method's longest detours save all registers for a call. */
enum { STEPS_IN_STUB = 30000, STEPS_IN_INTERPRETER = 400, STEPS_IN_METHOD = 96, STEPS_IN_NATIVE_LEAF = 400 };

/* --- Stubs */

/* What the ways through a stub have shown so far. */
struct findings {
    struct unwind_rule rule;
    int weight; /* a return counts for more than a jump, and a way with no call for more than one with */
    bool is_disputed;
    bool has_reset_sp;
    bool has_exit; /* the stub's frame, if it has one, is gone at the end of some way */
};

static void add_finding(struct findings *findings, const struct trace *trace, const struct unwind_rule *rule) {
    int weight = 1 + (trace->instruction.flow == FLOW_RETURN) + 2 * !trace->path.has_called;
    if (rule->kind == RULE_NONE || weight < findings->weight)
        return;
    int64_t distance;
    if (weight > findings->weight) {
        findings->rule = *rule;
        findings->weight = weight;
        findings->is_disputed = false;
        findings->has_reset_sp = trace->path.has_reset_sp;
    } else if (rule_value_distance(rule->caller_sp, findings->rule.caller_sp, &distance) && distance) {
        findings->is_disputed = true;
    }
}

/* A jump to another stub may keep the frame, but by the jump itself there is no telling. */
static bool is_exit(const struct trace *trace, uint64_t start) {
    enum flow flow = trace->instruction.flow;
    return flow == FLOW_RETURN || flow == FLOW_JUMP_TO_REGISTER ||
           (trace_jumps_out(trace) && trace->path.offset == start);
}

static struct findings explore_stub(struct code_point point, enum stub_role role, bool is_aligned) {
    AUTO(trace) struct trace trace;
    trace_init(&trace, point, STEPS_IN_STUB);
    trace.is_aligned = is_aligned;
    struct findings findings = {.rule = NO_RULE};
    while (trace_next(&trace)) {
        if (trace.instruction.flow == FLOW_NEXT || trace.instruction.flow == FLOW_BRANCH)
            continue;
        struct unwind_rule rule = point.processor->exits->from_stub(&trace, role);
        add_finding(&findings, &trace, &rule);
        findings.has_exit |= is_exit(&trace, point.offset);
    }
    /* A frame that is left by its frame pointer may have any height. */
    if (findings.is_disputed || (trace.is_unbalanced && !findings.has_reset_sp))
        findings.rule = NO_RULE;
    return findings;
}

struct unwind_rule traced_rules_in_stub(struct code_point point, enum stub_role role) {
    if (role == STUB_DISPATCH)
        return point.processor->stored_rule(SIDECAR_RULE_STACK, (uint32_t)processor_call_size(point.processor));
    struct findings findings = explore_stub(point, role, false);
    /* Code that aligns the stack, and then finds its caller from there, counts on its having been aligned. */
    if (findings.rule.kind == RULE_NONE)
        findings = explore_stub(point, role, true);
    findings.rule.holds_at_calls = findings.rule.kind == RULE_NONE && findings.has_exit;
    return findings.rule;
}

/* --- Native code */

/* What follows a call may be the next function. */
struct unwind_rule traced_rules_in_native_leaf(struct code_point point) {
    AUTO(trace) struct trace trace;
    trace_init(&trace, point, STEPS_IN_NATIVE_LEAF);
    while (trace_next(&trace)) {
        if (trace.instruction.flow == FLOW_RETURN)
            return trace.is_unbalanced ? NO_RULE : trace_rule_on_return(&trace);
        if (trace.instruction.flow == FLOW_CALL)
            trace_abandon_path(&trace);
    }
    return NO_RULE;
}

/* --- The interpreter */

struct unwind_rule traced_rules_in_interpreter(struct code_point point) {
    AUTO(trace) struct trace trace;
    trace_init(&trace, point, STEPS_IN_INTERPRETER);
    trace.is_aligned = point.processor->exits->interpreter_is_aligned;
    while (trace_next(&trace)) {
        struct unwind_rule rule = point.processor->exits->from_interpreter(&trace);
        if (rule.kind != RULE_NONE)
            return rule;
    }
    return rule_of_interpreter(RULE_UNKNOWN);
}

/* --- Compiled methods */

struct unwind_rule traced_rules_on_leaving_method(const struct trace *trace) {
    bool leaves = trace->instruction.flow == FLOW_RETURN || trace->processor->exits->leaves_method(trace);
    return leaves && !trace->path.has_called ? trace_rule_on_return(trace) : NO_RULE;
}

bool traced_rules_is_call_stub(const struct trace *trace) {
    return trace->processor->exits->is_call_stub(trace);
}

struct row {
    enum sidecar_rule rule;
    uint32_t size;
};

static struct row row_at(struct cursor rows, uint64_t offset) {
    struct row row;
    row.rule = sidecar_rule_at(rows, offset, &row.size);
    return row;
}

/* Whether the frame is as at the start: in the same row, and not in an epilogue of a form that the agent has missed. */
static bool has_same_frame(const struct trace *trace, struct cursor rows, struct row start, int64_t pushed) {
    struct row row = row_at(rows, trace->path.offset);
    struct rule_value saved_fp = RULE_STORED(BASE_SP, pushed + start.size - 2 * PROCESSOR_WORD);
    return row.rule == start.rule && row.size == start.size && !rule_value_equals(trace_fp(trace), saved_fp);
}

bool traced_rules_is_in_inner_frame(struct code_point point) {
    return point.processor->is_in_inner_frame && point.processor->is_in_inner_frame(point.code, point.offset);
}

/* The method's own frame pointer is saved in the inner frame. */
static struct unwind_rule rule_from_inner_frame(const struct processor *processor, struct row row) {
    if (row.rule != SIDECAR_RULE_FRAME_POINTER)
        return NO_RULE;
    struct unwind_rule rule = processor->stored_rule(row.rule, row.size);
    rule.caller_sp = rule_value_plus(RULE_STORED(BASE_FP, 0), rule.caller_sp.offsets[0]);
    return rule;
}

/* What is pushed is popped again before long, so the frame starts at the highest stack pointer on the way. */
static struct unwind_rule rule_in_ordinary_method(struct code_point point, struct cursor rows, struct row row) {
    AUTO(trace) struct trace trace;
    trace_init(&trace, point, STEPS_IN_METHOD);
    trace.path.has_called = point.is_return;
    int64_t pushed = 0;
    while (trace_next(&trace)) {
        struct unwind_rule rule = traced_rules_on_leaving_method(&trace);
        if (rule.kind != RULE_NONE)
            return rule;
        if (!trace.path.has_called && traced_rules_is_call_stub(&trace))
            return point.processor->stored_rule(row.rule, row.size + (uint32_t)processor_call_size(point.processor));
        int64_t height;
        if (!rule_value_distance(trace_sp(&trace), RULE_SUM(BASE_SP, 0), &height) || height <= pushed)
            continue;
        if (has_same_frame(&trace, rows, row, pushed))
            pushed = height;
        else if (trace.path.has_called)
            trace_abandon_path(&trace);
    }
    return point.processor->stored_rule(row.rule, row.size + (uint32_t)pushed);
}

/* A method handle's intrinsic has no frame from start to end. Its barriers' calls return, as those in a stub do. */
struct unwind_rule traced_rules_in_method(struct code_point point, struct cursor rows) {
    struct row row = row_at(rows, point.offset);
    if (traced_rules_is_in_inner_frame(point))
        return rule_from_inner_frame(point.processor, row);
    struct unwind_rule rule = NO_RULE;
    if (row.rule == SIDECAR_RULE_STACK && row_at(rows, cursor_left(&point.code)).rule == SIDECAR_RULE_STACK)
        rule = traced_rules_in_stub(point, STUB_ORDINARY);
    return rule.kind == RULE_NONE ? rule_in_ordinary_method(point, rows, row) : rule;
}
