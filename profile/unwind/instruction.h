/* What one machine instruction does to the registers, the stack and the flow of control, in terms that fit any
 * processor. Only what can move a return address, a stack pointer or a frame pointer is told exactly.
 *
 * Registers have perf's numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { NO_REGISTER = -1, REGISTER_COUNT = 32 };

enum effect_kind {
    EFFECT_SET,   /* the register becomes base + offset */
    EFFECT_LOAD,  /* it becomes the word at base + offset */
    EFFECT_STORE, /* that word becomes the register, or with NO_REGISTER something unknown */
};

struct effect {
    enum effect_kind kind;
    int number, base;
    int32_t offset;
};

enum flow {
    FLOW_NEXT,
    FLOW_BRANCH, /* to the target, or to the next */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_RETURN,
    FLOW_JUMP_TO_REGISTER,
    FLOW_JUMP_THROUGH_FIELD, /* to the address that is stored at a fixed distance from a register's */
    FLOW_JUMP_THROUGH_TABLE,
    FLOW_STOP,
};

struct instruction {
    size_t size;
    enum flow flow;
    int64_t distance;  /* of a branch's or a jump's target, from the next instruction */
    int jump_register; /* for a jump or a return to a register, or a jump through its field */
    int popped;        /* the last register that it takes off the stack, or NO_REGISTER */
    int memory_base;   /* the register from which it addresses memory, or NO_REGISTER */
    bool aligns_stack; /* as a call needs it; the effects alone say what it does if that changes nothing */
    struct effect effects[3];
    size_t effect_count;
    uint32_t clobbered; /* a bit for each register that becomes unknown, after the effects */
};
