/* A return settles the rule. A jump to other code does so only where HotSpot's conventions say what that expects. */
#include "profile/unwind/traced_rules.h"

#include "base/cleanup.h"
#include "format/sidecar_reader.h"

/* In instructions. The longest stubs are unrolled ciphers; a method's longest detours save all registers for a call. */
enum { STEPS_IN_STUB = 30000, STEPS_IN_INTERPRETER = 400, STEPS_IN_METHOD = 96 };

static bool jumps_to(const struct trace *trace, int number) {
    return trace->instruction.flow == FLOW_JUMP_TO_REGISTER && trace->instruction.jump_register == number;
}

static bool jumps_to_method(const struct trace *trace) {
    return trace->instruction.flow == FLOW_JUMP_THROUGH_FIELD &&
           trace->instruction.jump_register == trace->processor->interpreter.method_register;
}

static bool jumps_away(const struct trace *trace) {
    return trace_jumps_out(trace) || trace->instruction.flow == FLOW_JUMP_TO_REGISTER;
}

static struct unwind_rule rule_on_return(const struct trace *trace) {
    return rule_of_values(trace_caller_sp(trace), trace_return_address(trace), trace_fp(trace));
}

/* --- Stubs */

/* The address in the caller, for code that goes on at the word in this slot. Code that unwinds an exception has yet to
 * write the handler's address there, before it leaves its frame. */
static struct rule_value caller_in_slot(const struct trace *trace, struct rule_value slot) {
    struct rule_value word = trace_load(trace, slot);
    bool is_overwritten = !rule_value_is_usable(word) || (word.base == BASE_REGISTER && trace->path.has_reset_sp);
    return is_overwritten ? rule_value_stored_at(slot) : word;
}

/* A safepoint's stub starts with a word of no meaning where its return address will be. */
static struct unwind_rule rule_on_stub_return(const struct trace *trace, enum stub_role role) {
    if (role == STUB_SAFEPOINT || trace->processor->perf.link != NO_REGISTER)
        return rule_on_return(trace);
    return rule_of_values(trace_caller_sp(trace), caller_in_slot(trace, trace_sp(trace)), trace_fp(trace));
}

static struct unwind_rule rule_on_leaving_adapter(const struct trace *trace) {
    const struct processor *processor = trace->processor;
    struct rule_value caller_sp = RULE_UNKNOWN;
    if (jumps_to(trace, processor->jumps.to_interpreter))
        caller_sp = trace->path.registers[processor->interpreter.sender_sp_register];
    else if (jumps_to(trace, processor->jumps.to_compiled))
        caller_sp = RULE_SUM(BASE_SP, PROCESSOR_WORD); /* too low, but the interpreter needs only its frame pointer */
    return rule_of_values(caller_sp, trace_return_address(trace), trace_fp(trace));
}

/* The address in the caller has been popped. */
static struct unwind_rule rule_on_jump_to_handler(const struct trace *trace) {
    int popped = trace->path.popped;
    if (popped != trace->processor->jumps.throwing_pc && !jumps_to(trace, popped))
        return NO_RULE;
    struct rule_value slot = rule_value_plus(trace_sp(trace), -PROCESSOR_WORD);
    return rule_of_values(trace_sp(trace), caller_in_slot(trace, slot), trace_fp(trace));
}

static struct unwind_rule rule_on_leaving_stub(const struct trace *trace, enum stub_role role) {
    if (role == STUB_ADAPTER)
        return rule_on_leaving_adapter(trace);
    bool has_left_frame = trace->path.popped == trace->processor->perf.fp;
    if (jumps_to_method(trace) || (jumps_away(trace) && has_left_frame))
        return rule_on_return(trace);
    return jumps_away(trace) && role != STUB_SAFEPOINT ? rule_on_jump_to_handler(trace) : NO_RULE;
}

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
        bool returns = trace.instruction.flow == FLOW_RETURN;
        struct unwind_rule rule = returns ? rule_on_stub_return(&trace, role) : rule_on_leaving_stub(&trace, role);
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
        return point.processor->stored_rule(SIDECAR_RULE_STACK, PROCESSOR_WORD);
    struct findings findings = explore_stub(point, role, false);
    /* Code that aligns the stack, and then finds its caller from there, counts on its having been aligned. */
    if (findings.rule.kind == RULE_NONE)
        findings = explore_stub(point, role, true);
    findings.rule.holds_at_calls = findings.rule.kind == RULE_NONE && findings.has_exit;
    return findings.rule;
}

/* --- The interpreter */

static bool uses_frame_at_start(const struct trace *trace) {
    const struct instruction *instruction = &trace->instruction;
    int fp = trace->processor->perf.fp;
    bool is_in_use = instruction->memory_base == fp || instruction->popped == fp;
    return is_in_use && rule_value_equals(trace_fp(trace), RULE_SUM(BASE_FP, 0));
}

/* A method's entry has made its frame when it stores the caller's stack pointer there. */
static bool completes_entry(const struct trace *trace) {
    const struct interpreter_layout *layout = &trace->processor->interpreter;
    const struct effect *first = trace->instruction.effects;
    if (!trace->instruction.effect_count || first->kind != EFFECT_STORE || first->number != layout->sender_sp_register)
        return false;
    struct rule_value address = rule_value_plus(trace->path.registers[first->base], first->offset);
    return rule_value_equals(address, rule_value_plus(trace_fp(trace), layout->caller_sp));
}

static struct unwind_rule rule_on_entry(const struct trace *trace) {
    const struct interpreter_layout *layout = &trace->processor->interpreter;
    struct rule_value fp = trace_fp(trace);
    struct unwind_rule rule = rule_of_values(trace->path.registers[layout->sender_sp_register],
                                             trace_load(trace, rule_value_plus(fp, layout->return_address)),
                                             trace_load(trace, rule_value_plus(fp, layout->caller_fp)));
    rule.enters_method =
        rule_value_equals(trace->path.registers[layout->method_register], RULE_REGISTER(layout->method_register));
    return rule;
}

/* The register that holds the address in the caller as the instruction leaves a method, or NO_REGISTER. */
static int caller_register(const struct trace *trace) {
    const struct jump_registers *jumps = &trace->processor->jumps;
    if (jumps_to(trace, jumps->to_handler))
        return jumps->throwing_pc;
    if (trace->instruction.flow != FLOW_JUMP_TO_REGISTER)
        return NO_REGISTER;
    int number = trace->instruction.jump_register;
    return jumps->returns >> number & 1 ? number : NO_REGISTER;
}

struct unwind_rule traced_rules_in_interpreter(struct code_point point) {
    AUTO(trace) struct trace trace;
    trace_init(&trace, point, STEPS_IN_INTERPRETER);
    while (trace_next(&trace)) {
        if (uses_frame_at_start(&trace) || trace.instruction.flow == FLOW_JUMP_THROUGH_TABLE)
            return (struct unwind_rule){.kind = RULE_INTERPRETER, .uses_own_fp = true};
        struct unwind_rule rule = NO_RULE;
        if (completes_entry(&trace))
            rule = rule_on_entry(&trace);
        else if (caller_register(&trace) != NO_REGISTER)
            rule = rule_of_values(trace_sp(&trace), trace.path.registers[caller_register(&trace)], trace_fp(&trace));
        if (rule.kind != RULE_NONE) {
            rule.kind = RULE_BETWEEN_METHODS;
            return rule;
        }
    }
    return (struct unwind_rule){.kind = RULE_INTERPRETER};
}

/* --- Compiled methods */

static enum method_jump kind_of_jump(const struct trace *trace) {
    if (trace->instruction.flow != FLOW_JUMP)
        return JUMP_ORDINARY;
    return trace->processor->method_jump(trace->code, trace->path.offset);
}

struct unwind_rule traced_rules_on_leaving_method(const struct trace *trace) {
    bool has_left_frame = trace->path.popped == trace->processor->perf.fp;
    bool leaves = trace->instruction.flow == FLOW_RETURN || jumps_to_method(trace) ||
                  (jumps_away(trace) && has_left_frame) ||
                  (trace_jumps_out(trace) && kind_of_jump(trace) == JUMP_FROM_RETURN_POLL);
    return leaves && !trace->path.has_called ? rule_on_return(trace) : NO_RULE;
}

bool traced_rules_is_call_stub(const struct trace *trace) {
    bool is_unlinked = trace->instruction.distance == -(int64_t)trace->instruction.size;
    return kind_of_jump(trace) == JUMP_FROM_CALL_STUB && (is_unlinked || trace_jumps_out(trace));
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

/* What is pushed is popped again before long, so the frame starts at the highest stack pointer on the way. */
struct unwind_rule traced_rules_in_method(struct code_point point, struct cursor rows) {
    struct row row = row_at(rows, point.offset);
    AUTO(trace) struct trace trace;
    trace_init(&trace, point, STEPS_IN_METHOD);
    trace.path.has_called = point.is_return;
    int64_t pushed = 0;
    while (trace_next(&trace)) {
        struct unwind_rule rule = traced_rules_on_leaving_method(&trace);
        if (rule.kind != RULE_NONE)
            return rule;
        if (!trace.path.has_called && traced_rules_is_call_stub(&trace))
            return point.processor->stored_rule(row.rule, row.size + PROCESSOR_WORD);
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
