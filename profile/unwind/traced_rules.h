/* The rules that follow from generated code's own instructions: where it will return to is where it was called from. */
#pragma once

#include "profile/symbols/stub_names.h"
#include "profile/unwind/trace.h"

/* RULE_NONE if the instructions do not tell. Then `holds_at_calls` says that the stub's usual frame may be gone, or not
 * yet there, other than at a call. */
struct unwind_rule traced_rules_in_stub(struct code_point point, enum stub_role role);

/* For native code that has no tables, such as HotSpot's copy loops in assembly. */
struct unwind_rule traced_rules_in_native_leaf(struct code_point point);

/* RULE_BETWEEN_METHODS or RULE_INTERPRETER. */
struct unwind_rule traced_rules_in_interpreter(struct code_point point);

/* `rows` are the agent's. They know the frame's size, but not what the code has pushed for a moment. */
struct unwind_rule traced_rules_in_method(struct code_point point, struct cursor rows);

/* If the instruction takes a compiled method to its caller or to another method, with no frame left: the rule. */
struct unwind_rule traced_rules_on_leaving_method(const struct trace *trace);

/* Whether the instruction ends one of the stubs, in a method's own code, through which it calls the interpreter. */
bool traced_rules_is_call_stub(const struct trace *trace);

/* Whether the frame pointer is that of a frame inside the compiled method's, which holds no return address. */
bool traced_rules_is_in_inner_frame(struct code_point point);
