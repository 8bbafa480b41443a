/* The registers are those of HotSpot's sharedRuntime_x86_64.cpp and templateInterpreterGenerator_x86.cpp. */
#include <string.h>

#include "profile/unwind/exits.h"
#include "profile/unwind/x86_64_instruction.h"

/* Adapters end in a jump to the first or the second. A handler is in the third, with the address in its method in the
 * fourth. */
enum { TO_COMPILED = PERF_R11, TO_INTERPRETER = PERF_RCX, TO_HANDLER = PERF_RBX, THROWING_PC = PERF_RDX };
enum { SENDER_SP = PERF_R13 };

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
    if (role == STUB_SAFEPOINT)
        return trace_rule_on_return(trace);
    return rule_of_values(trace_caller_sp(trace), caller_in_slot(trace, trace_sp(trace)), trace_fp(trace));
}

static struct unwind_rule rule_on_leaving_adapter(const struct trace *trace) {
    struct rule_value caller_sp = RULE_UNKNOWN;
    if (exits_jumps_to(trace, TO_INTERPRETER))
        caller_sp = trace->path.registers[SENDER_SP];
    else if (exits_jumps_to(trace, TO_COMPILED))
        caller_sp = RULE_SUM(BASE_SP, PROCESSOR_WORD); /* too low, but the interpreter needs only its frame pointer */
    return rule_of_values(caller_sp, trace_return_address(trace), trace_fp(trace));
}

/* The address in the caller has been popped. */
static struct unwind_rule rule_on_jump_to_handler(const struct trace *trace) {
    int popped = trace->path.popped;
    if (popped != THROWING_PC && !exits_jumps_to(trace, popped))
        return NO_RULE;
    struct rule_value slot = rule_value_plus(trace_sp(trace), -PROCESSOR_WORD);
    return rule_of_values(trace_sp(trace), caller_in_slot(trace, slot), trace_fp(trace));
}

static bool jumps_without_frame(const struct trace *trace) {
    return exits_jumps_to_method(trace) || (exits_jumps_away(trace) && trace->path.popped == PERF_RBP);
}

static struct unwind_rule from_stub(const struct trace *trace, enum stub_role role) {
    if (trace->instruction.flow == FLOW_RETURN)
        return rule_on_stub_return(trace, role);
    if (role == STUB_ADAPTER)
        return rule_on_leaving_adapter(trace);
    if (jumps_without_frame(trace))
        return trace_rule_on_return(trace);
    return exits_jumps_away(trace) && role != STUB_SAFEPOINT ? rule_on_jump_to_handler(trace) : NO_RULE;
}

/* --- The interpreter */

static bool uses_frame_at_start(const struct trace *trace) {
    const struct instruction *instruction = &trace->instruction;
    bool is_in_use = instruction->memory_base == PERF_RBP || instruction->popped == PERF_RBP;
    return is_in_use && rule_value_equals(trace_fp(trace), RULE_SUM(BASE_FP, 0));
}

/* A method's entry has made its frame when it stores the caller's stack pointer there. */
static bool completes_entry(const struct trace *trace) {
    const struct effect *first = trace->instruction.effects;
    if (!trace->instruction.effect_count || first->kind != EFFECT_STORE || first->number != SENDER_SP)
        return false;
    struct rule_value address = rule_value_plus(trace->path.registers[first->base], first->offset);
    return rule_value_equals(address, rule_value_plus(trace_fp(trace), trace->processor->interpreter.caller_sp));
}

static struct unwind_rule rule_on_entry(const struct trace *trace) {
    const struct interpreter_layout *layout = &trace->processor->interpreter;
    struct rule_value fp = trace_fp(trace);
    struct unwind_rule rule =
        rule_of_values(trace->path.registers[SENDER_SP], trace_load(trace, rule_value_plus(fp, layout->return_address)),
                       trace_load(trace, rule_value_plus(fp, layout->caller_fp)));
    rule.enters_method = exits_still_has_method(trace);
    return rule;
}

/* The register that holds the address in the caller as the instruction leaves a method, or NO_REGISTER. */
static int caller_register(const struct trace *trace) {
    if (exits_jumps_to(trace, TO_HANDLER))
        return THROWING_PC;
    bool returns =
        exits_jumps_to(trace, PERF_R13) || exits_jumps_to(trace, PERF_RDI) || exits_jumps_to(trace, PERF_RAX);
    return returns ? trace->instruction.jump_register : NO_REGISTER;
}

static struct unwind_rule from_interpreter(const struct trace *trace) {
    if (uses_frame_at_start(trace) || trace->instruction.flow == FLOW_JUMP_THROUGH_TABLE)
        return rule_of_interpreter(RULE_SUM(BASE_FP, 0));
    if (completes_entry(trace))
        return rule_between_methods(rule_on_entry(trace));
    int caller = caller_register(trace);
    if (caller == NO_REGISTER)
        return NO_RULE;
    return rule_between_methods(rule_of_values(trace_sp(trace), trace->path.registers[caller], trace_fp(trace)));
}

/* --- Compiled methods */

/* Whether the instruction is a jump, and the one before it has this size and starts with these bytes. */
static bool jumps_after(const struct trace *trace, size_t size, const char *start) {
    uint64_t offset = trace->path.offset;
    return trace->instruction.flow == FLOW_JUMP && offset >= size &&
           !memcmp(trace->code + offset - size, start, strlen(start));
}

static bool leaves_method(const struct trace *trace) {
    bool is_return_poll = trace_jumps_out(trace) && jumps_after(trace, 7, "\x4d\x89\x97"); /* mov %r10, OFFSET(%r15) */
    return jumps_without_frame(trace) || is_return_poll;
}

static bool is_call_stub(const struct trace *trace) {
    bool is_unlinked = trace->instruction.distance == -(int64_t)trace->instruction.size;
    return jumps_after(trace, 10, "\x48\xbb") && (is_unlinked || trace_jumps_out(trace)); /* mov $METHOD, %rbx */
}

const struct exits exits_x86_64 = {.from_stub = from_stub,
                                   .from_interpreter = from_interpreter,
                                   .leaves_method = leaves_method,
                                   .is_call_stub = is_call_stub};
