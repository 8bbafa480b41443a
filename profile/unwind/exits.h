/* How HotSpot's generated code leaves its frame on a processor. A return settles a rule. A jump to other code does so
 * only where HotSpot's conventions say what that code expects.
 *
 * Each function looks at one instruction on a way through the code, and gives RULE_NONE if it settles nothing. */
#pragma once

#include "profile/symbols/stub_names.h"
#include "profile/unwind/trace.h"

struct exits {
    struct unwind_rule (*from_stub)(const struct trace *trace, enum stub_role role);

    /* Otherwise RULE_BETWEEN_METHODS, or RULE_INTERPRETER where the instruction shows that there is a frame. */
    struct unwind_rule (*from_interpreter)(const struct trace *trace);

    /* Whether a compiled method's frame is gone at this jump. */
    bool (*leaves_method)(const struct trace *trace);

    /* Whether it ends one of the stubs, in a method's own code, through which that calls the interpreter. */
    bool (*is_call_stub)(const struct trace *trace);

    /* Whether native code leaves its function by this jump to a register. Only where there is a link register. */
    bool (*is_tail_call)(const struct trace *trace);

    /* Whether the interpreter aligns only stack pointers that are aligned already, or that do not matter. */
    bool interpreter_is_aligned;
};

extern const struct exits exits_x86_64, exits_aarch64;

static inline bool exits_jumps_to(const struct trace *trace, int number) {
    return trace->instruction.flow == FLOW_JUMP_TO_REGISTER && trace->instruction.jump_register == number;
}

static inline bool exits_jumps_to_method(const struct trace *trace) {
    return trace->instruction.flow == FLOW_JUMP_THROUGH_FIELD &&
           trace->instruction.jump_register == trace->processor->interpreter.method_register;
}

static inline bool exits_jumps_away(const struct trace *trace) {
    return trace_jumps_out(trace) || trace->instruction.flow == FLOW_JUMP_TO_REGISTER;
}

static inline bool exits_still_has_method(const struct trace *trace) {
    int method = trace->processor->interpreter.method_register;
    return rule_value_equals(trace->path.registers[method], RULE_REGISTER(method));
}
