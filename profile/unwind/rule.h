/* How to get from one frame to its caller's, in terms that fit any processor. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum rule_base {
    BASE_NONE, /* the value cannot be had */
    BASE_SP,
    BASE_FP,
    BASE_CALLER_SP, /* DWARF's canonical frame address, once it is worked out */
    BASE_REGISTER,  /* another register; known only in a frame that was interrupted, unless it is a kept one */
    BASE_NEW_SP,    /* a stack pointer that code has yet to compute, as by aligning it; cannot be had either */
};

enum { RULE_MOST_LOADS = 3, RULE_KEPT_COUNT = 2 };

/* The base plus the first offset. Then, for each load, the word that is stored there plus the next offset. */
struct rule_value {
    int32_t offsets[RULE_MOST_LOADS + 1];
    uint16_t base;  /* enum rule_base */
    uint8_t number; /* perf's for BASE_REGISTER; tells one BASE_NEW_SP from another */
    uint8_t loads;
};

#define RULE_UNKNOWN ((struct rule_value){{0}, BASE_NONE, 0, 0})
#define RULE_SUM(base, offset) ((struct rule_value){{(int32_t)(offset)}, (uint16_t)(base), 0, 0})
#define RULE_STORED(base, offset) ((struct rule_value){{(int32_t)(offset)}, (uint16_t)(base), 0, 1})
#define RULE_REGISTER(number) ((struct rule_value){{0}, BASE_REGISTER, (uint8_t)(number), 0})

enum rule_kind {
    RULE_NONE,        /* the caller cannot be found */
    RULE_ROOT,        /* there is no caller */
    RULE_VALUES,      /* as the three values say */
    RULE_SIGNAL,      /* the kernel has saved the caller's registers, as the processor's struct signal_layout says */
    RULE_INTERPRETER, /* as the processor's struct interpreter_layout says */
    RULE_BETWEEN_METHODS, /* the interpreter, with no frame of its own: as the three values say */
};

struct unwind_rule {
    enum rule_kind kind;
    struct rule_value caller_sp, return_address, caller_fp;
    struct rule_value kept[RULE_KEPT_COUNT]; /* what the caller has in the processor's kept registers */
    struct rule_value own_fp;                /* for RULE_INTERPRETER: the frame that it is certain to be running */
    bool holds_at_calls;                     /* and nowhere else */
    bool can_return_here;
    bool is_java;            /* the code is a compiled method, or the interpreter */
    bool interrupts;         /* its caller was stopped at any instruction, not at a call */
    bool needs_java_call;    /* it holds where a method has called another, and may not where it has called a stub */
    bool enters_method;      /* the interpreter is about to build a frame, and has its method in a register */
    bool lacks_bytecode;     /* the interpreter's register for the bytecode may hold another method's */
    bool may_overlap_caller; /* an interpreted caller's stack pointer may be the lower one, and does not matter */
};

#define NO_RULE ((struct unwind_rule){.kind = RULE_NONE})

/* Of the kind RULE_VALUES, if a sample can supply all three. */
struct unwind_rule rule_of_values(struct rule_value caller_sp, struct rule_value return_address,
                                  struct rule_value caller_fp);

/* Of the kind RULE_INTERPRETER, for the frame at that address. */
struct unwind_rule rule_of_interpreter(struct rule_value own_fp);

/* The same values, of the kind RULE_BETWEEN_METHODS, unless there is no rule. */
struct unwind_rule rule_between_methods(struct unwind_rule rule);

struct rule_value rule_value_plus(struct rule_value value, int32_t offset);

/* The word at this address. Unknown if that takes too many loads. */
struct rule_value rule_value_stored_at(struct rule_value address);

/* Whether both are known and differ by a constant, which is then a - b. */
bool rule_value_distance(struct rule_value a, struct rule_value b, int64_t *distance);

bool rule_value_equals(struct rule_value a, struct rule_value b);

/* Whether a sample can supply it. */
static inline bool rule_value_is_usable(struct rule_value value) {
    return value.base != BASE_NONE && value.base != BASE_NEW_SP;
}
