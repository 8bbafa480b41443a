/* Follows generated code from one instruction onwards, along each way that it can go. It tells what the registers and
 * the stack will hold, in terms of what they hold at the start. Calls are taken to return, with the stack as it was. */
#pragma once

#include "base/memory.h"
#include "profile/unwind/processor.h"

/* An instruction in a piece of code. */
struct code_point {
    const struct processor *processor;
    struct cursor code;
    uint64_t offset;
    bool is_return; /* the code is in a call that ends there, and may never come back from it */
};

/* The state on one way through the code. */
struct trace_path {
    uint64_t offset;
    struct rule_value registers[REGISTER_COUNT];
    struct rule_value link_slot; /* where on the stack the link register's value is from, if it is */
    size_t last_store;           /* its index plus one */
    int popped;                  /* the register that was taken off the stack, if nothing has moved the stack since */
    bool has_reset_sp;           /* the stack pointer was last set from the frame pointer, but for pushes and pops */
    bool has_called;             /* if that call never returns, what follows it is other code */
};

struct trace_store {
    struct rule_value address, value;
    size_t previous;
};

struct trace {
    const struct processor *processor;
    const uint8_t *code;
    uint64_t size;
    size_t steps_left;
    bool is_aligned; /* set this if aligning the stack is known to change nothing */

    /* After trace_next: an instruction, and the state before it. */
    struct trace_path path;
    struct instruction instruction;
    bool is_on_path;

    bool is_unbalanced; /* an instruction is reached with stacks of different heights, as in a loop that pushes */
    uint8_t new_sp_count;
    VECTOR(struct trace_path) waiting;
    VECTOR(struct trace_store) stores;
    VECTOR(struct rule_value) heights; /* the stack pointer at each place where ways can meet */
    struct map met;                    /* by offset: an index among those, plus one */
};

/* It borrows the code, and gives at most that many instructions. */
void trace_init(struct trace *trace, struct code_point start, size_t most_steps);
void trace_deinit(struct trace *trace);

/* Moves to the next instruction on this way, or else on another. False when there is none. */
bool trace_next(struct trace *trace);

/* Goes no further on this way. */
static inline void trace_abandon_path(struct trace *trace) {
    trace->is_on_path = false;
}

static inline struct rule_value trace_sp(const struct trace *trace) {
    return trace->path.registers[trace->processor->perf.sp];
}

static inline struct rule_value trace_fp(const struct trace *trace) {
    return trace->path.registers[trace->processor->perf.fp];
}

/* What the stack holds at this address by now. */
struct rule_value trace_load(const struct trace *trace, struct rule_value address);

/* Whether the instruction is a jump to a fixed address in other code. */
bool trace_jumps_out(const struct trace *trace);

/* These hold where the code has no frame: at a return, or at a jump that stands for a call's first instruction. */
struct rule_value trace_return_address(const struct trace *trace);
struct rule_value trace_caller_sp(const struct trace *trace);
struct unwind_rule trace_rule_to(const struct trace *trace, struct rule_value return_address);
struct unwind_rule trace_rule_on_return(const struct trace *trace);
