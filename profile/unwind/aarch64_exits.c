/* The link register is stale once code has called other code. So a jump settles a rule only if the way to it has set
 * that register, or if the code is of a kind that calls nothing.
 *
 * The registers are those of HotSpot's sharedRuntime_aarch64.cpp and templateInterpreterGenerator_aarch64.cpp. */
#include "format/aarch64.h"
#include "profile/unwind/exits.h"

enum { THROWING_PC = 3 };                    /* a handler finds the address in its method there */
enum { OLD_SENDER_SP = 13, SENDER_SP = 19 }; /* up to JDK 19, and later */

static uint32_t word_near(const struct trace *trace, int count) {
    return aarch64_word(trace->code, trace->size, trace->path.offset, count);
}

static bool has_reloaded_link(const struct trace *trace) {
    return trace->path.link_slot.base != BASE_NONE;
}

static bool is_jump(const struct trace *trace) {
    return exits_jumps_away(trace) || trace->instruction.flow == FLOW_JUMP_THROUGH_FIELD;
}

static bool jumps_to_handler(const struct trace *trace) {
    bool is_copied = rule_value_equals(trace->path.registers[THROWING_PC], trace->path.registers[AARCH64_LINK]);
    return is_jump(trace) && (is_copied || trace->path.popped == THROWING_PC);
}

/* --- Stubs */

/* Code that unwinds an exception has yet to write the handler's address over the saved one. A safepoint's stub starts
 * with a word of no meaning there. */
static struct rule_value caller_in_link(const struct trace *trace, enum stub_role role) {
    struct rule_value link = trace->path.registers[AARCH64_LINK];
    bool is_other_register = link.base == BASE_REGISTER && link.number != AARCH64_LINK;
    bool is_overwritten = has_reloaded_link(trace) && (!rule_value_is_usable(link) || is_other_register);
    return is_overwritten && role != STUB_SAFEPOINT ? rule_value_stored_at(trace->path.link_slot) : link;
}

/* The adapter copies the stack pointer there before it makes room for the arguments. */
static struct rule_value adapters_sender_sp(const struct trace *trace) {
    for (int count = -1; word_near(trace, count); count--) {
        uint32_t word = word_near(trace, count);
        int target = aarch64_target(word);
        if (aarch64_is(word, 0xffffffe0, 0x910003e0) && (target == OLD_SENDER_SP || target == SENDER_SP))
            return trace->path.registers[target];
    }
    return RULE_UNKNOWN;
}

/* On the way to compiled code the stack pointer may be too low, but the interpreter needs only its frame pointer. */
static struct unwind_rule rule_on_leaving_adapter(const struct trace *trace) {
    struct rule_value caller_sp = RULE_UNKNOWN;
    if (exits_jumps_to_method(trace))
        caller_sp = adapters_sender_sp(trace);
    else if (trace->instruction.flow == FLOW_JUMP_TO_REGISTER)
        caller_sp = RULE_SUM(BASE_SP, 0);
    else if (trace_jumps_out(trace))
        caller_sp = trace_sp(trace);
    return rule_of_values(caller_sp, trace_return_address(trace), trace_fp(trace));
}

/* For a method handle's caller, JDK 8 takes the stack pointer from the frame pointer. The other way holds for all. */
static bool returns_to_method_handle(const struct trace *trace) {
    return jumps_to_handler(trace) && rule_value_equals(trace_sp(trace), trace_fp(trace));
}

static struct unwind_rule from_stub(const struct trace *trace, enum stub_role role) {
    if (returns_to_method_handle(trace))
        return NO_RULE;
    if (role == STUB_ADAPTER)
        return rule_on_leaving_adapter(trace);
    bool returns = trace->instruction.flow == FLOW_RETURN;
    if (returns && trace->instruction.jump_register != AARCH64_LINK)
        return trace_rule_to(trace, trace->path.registers[trace->instruction.jump_register]);
    if (!returns && jumps_to_handler(trace) && role != STUB_SAFEPOINT)
        return trace_rule_to(trace, trace->path.registers[THROWING_PC]);
    if (returns || exits_jumps_to_method(trace) || (is_jump(trace) && has_reloaded_link(trace)))
        return trace_rule_to(trace, caller_in_link(trace, role));
    return NO_RULE;
}

/* --- The interpreter */

/* A collector's barrier makes a frame of its own inside the method's. Then the method's is the one saved in that. */
static bool uses_frame(const struct trace *trace) {
    const struct instruction *instruction = &trace->instruction;
    bool dispatches = instruction->flow == FLOW_JUMP_THROUGH_TABLE || exits_jumps_to_method(trace);
    bool is_from_before = trace_fp(trace).loads || rule_value_equals(trace_fp(trace), RULE_SUM(BASE_FP, 0));
    return (dispatches || instruction->memory_base == AARCH64_FP) && is_from_before;
}

/* Where a call has returned, the register holds the callee's bytecode until the frame's is loaded. */
static bool reloads_bytecode(const struct trace *trace) {
    enum { FARTHEST = 4 };
    for (int count = 0; count < FARTHEST; count++)
        if (aarch64_is(word_near(trace, count), 0xffe00fff, 0xf84003b6)) /* ldur x22, [x29, OFFSET] */
            return true;
    return false;
}

/* A method's entry has made its frame with "stp xzr, SENDER_SP, [sp, OFFSET]". */
static bool completes_entry(const struct trace *trace) {
    uint32_t word = word_near(trace, 0);
    int second = aarch64_field(word, 10, 5);
    return aarch64_is(word, 0xffc003ff, 0xa90003ff) && (second == OLD_SENDER_SP || second == SENDER_SP);
}

static struct unwind_rule rule_on_entry(const struct trace *trace) {
    const struct interpreter_layout *layout = &trace->processor->interpreter;
    const struct effect *store = &trace->instruction.effects[1];
    struct rule_value fp = rule_value_plus(trace_sp(trace), store->offset - layout->caller_sp);
    struct unwind_rule rule = rule_of_values(trace->path.registers[store->number],
                                             trace_load(trace, rule_value_plus(fp, layout->return_address)),
                                             trace_load(trace, rule_value_plus(fp, layout->caller_fp)));
    rule.enters_method = exits_still_has_method(trace);
    return rule;
}

/* The register that holds the address in the caller as the instruction leaves a method, or NO_REGISTER. */
static int caller_register(const struct trace *trace) {
    bool returns = trace->instruction.flow == FLOW_RETURN || exits_jumps_to(trace, AARCH64_LINK);
    for (size_t i = 0; i < RULE_KEPT_COUNT; i++)
        returns |= exits_jumps_to(trace, trace->processor->kept_registers[i]);
    if (returns)
        return trace->instruction.jump_register;
    return jumps_to_handler(trace) || (is_jump(trace) && has_reloaded_link(trace)) ? AARCH64_LINK : NO_REGISTER;
}

static struct unwind_rule from_interpreter(const struct trace *trace) {
    if (uses_frame(trace)) {
        struct unwind_rule rule = rule_of_interpreter(trace_fp(trace));
        rule.lacks_bytecode = reloads_bytecode(trace);
        return rule;
    }
    struct unwind_rule rule = NO_RULE;
    if (completes_entry(trace))
        rule = rule_on_entry(trace);
    else if (caller_register(trace) != NO_REGISTER)
        rule = rule_of_values(trace_sp(trace), trace->path.registers[caller_register(trace)], trace_fp(trace));
    rule.lacks_bytecode = true;
    rule.may_overlap_caller = true;
    return rule_between_methods(rule);
}

/* --- Compiled methods */

/* The instruction that many before a jump, or before the three that make a far one. */
static uint32_t word_before_jump(const struct trace *trace, int count) {
    bool is_far = aarch64_is(word_near(trace, 0), 0xfe000000, 0xd6000000);
    return word_near(trace, -count - (is_far ? 2 : 0));
}

static bool leaves_method(const struct trace *trace) {
    bool stores_in_thread = aarch64_is(word_before_jump(trace, 1), 0xffc003ff, 0xf9000388);  /* str x8, [x28, OFFSET] */
    bool takes_own_address = aarch64_is(word_before_jump(trace, 2), 0x9f00001f, 0x10000008); /* adr x8, POLL */
    bool is_return_poll = trace_jumps_out(trace) && stores_in_thread && takes_own_address;
    return exits_jumps_to_method(trace) || (exits_jumps_away(trace) && has_reloaded_link(trace)) || is_return_poll;
}

/* It sets the method's register, and then perhaps another, each with three instructions. */
static bool is_call_stub(const struct trace *trace) {
    const uint32_t mask = 0xffe0001f, completes_method = 0xf2c0000c; /* movk x12, VALUE, lsl 32 */
    bool sets_method = aarch64_is(word_near(trace, -1), mask, completes_method) ||
                       aarch64_is(word_near(trace, -4), mask, completes_method);
    bool is_unlinked = trace->instruction.flow == FLOW_JUMP && trace->instruction.distance == -AARCH64_INSTRUCTION_SIZE;
    return sets_method && (is_unlinked || trace_jumps_out(trace));
}

/* --- Native code */

/* Compilers and linkers use these two registers for that, and others for a switch. */
static bool is_tail_call(const struct trace *trace) {
    return exits_jumps_to(trace, 16) || exits_jumps_to(trace, 17);
}

const struct exits exits_aarch64 = {.from_stub = from_stub,
                                    .from_interpreter = from_interpreter,
                                    .leaves_method = leaves_method,
                                    .is_call_stub = is_call_stub,
                                    .is_tail_call = is_tail_call,
                                    .interpreter_is_aligned = true};
