/* How to get from one frame to its caller's, in terms that fit any processor. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum rule_base {
    BASE_NONE, /* the value cannot be had */
    BASE_SP,
    BASE_FP,
    BASE_CALLER_SP, /* DWARF's canonical frame address, once it is worked out */
    BASE_LINK,      /* the link register; known only in the leaf */
    BASE_SENDER_SP, /* the register in which HotSpot passes the caller's stack pointer; known only in the leaf */
};

/* base + offset, or the word that is stored there. */
struct rule_value {
    int32_t offset;
    uint8_t base; /* enum rule_base */
    bool is_stored;
};

#define RULE_SUM(base, offset) ((struct rule_value){(int32_t)(offset), (uint8_t)(base), false})
#define RULE_STORED(base, offset) ((struct rule_value){(int32_t)(offset), (uint8_t)(base), true})

enum rule_kind {
    RULE_NONE,        /* the caller cannot be found */
    RULE_ROOT,        /* there is no caller */
    RULE_VALUES,      /* as the three values say */
    RULE_INTERPRETER, /* as the processor's struct interpreter_layout says */
};

struct unwind_rule {
    enum rule_kind kind;
    struct rule_value caller_sp, return_address, caller_fp;
    bool holds_at_calls; /* and nowhere else */
    bool can_return_here;
    bool interrupts; /* its caller was stopped at any instruction, not at a call */
};
