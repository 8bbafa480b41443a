/* The table for x86-64, where a call leaves the return address just below the caller's stack pointer. */
#include <dwarf.h>
#include <string.h>

#include "base/cleanup.h"
#include "profile/unwind/exits.h"
#include "profile/unwind/x86_64_instruction.h"

enum { DWARF_RBP = 6, DWARF_RSP = 7, DWARF_RIP = 16 };
enum { WORD = PROCESSOR_WORD };

static struct unwind_rule stored_rule(enum sidecar_rule stored, uint32_t size) {
    struct unwind_rule rule = {.kind = RULE_VALUES,
                               .caller_sp = RULE_SUM(BASE_SP, size),
                               .return_address = RULE_STORED(BASE_CALLER_SP, -WORD),
                               .caller_fp = RULE_STORED(BASE_CALLER_SP, -2 * WORD)};
    switch (stored) {
    case SIDECAR_RULE_STACK:
        rule.caller_fp = RULE_SUM(BASE_FP, 0);
        return rule;
    case SIDECAR_RULE_STACK_SAVED:
        return rule;
    case SIDECAR_RULE_AT_CALLS:
        rule.holds_at_calls = true;
        return rule;
    case SIDECAR_RULE_FRAME_POINTER:
        rule.caller_sp = RULE_SUM(BASE_FP, 2 * WORD);
        return rule;
    case SIDECAR_RULE_ADAPTER:
        rule.caller_sp = RULE_REGISTER(PERF_R13);
        rule.return_address = RULE_STORED(BASE_SP, 0);
        rule.caller_fp = RULE_SUM(BASE_FP, 0);
        return rule;
    case SIDECAR_RULE_INTERPRETER:
        return (struct unwind_rule){.kind = RULE_INTERPRETER};
    default:
        return NO_RULE;
    }
}

static bool follows_call(const uint8_t *code, uint64_t offset) {
    const uint8_t *at = code + offset;
    bool is_direct = offset >= 5 && at[-5] == 0xe8;
    bool is_through_register = offset >= 2 && at[-2] == 0xff && (at[-1] & 0xf8) == 0xd0;
    bool is_through_memory = offset >= 3 && at[-3] == 0xff && (at[-2] & 0xf8) == 0x50;
    return is_direct || is_through_register || is_through_memory;
}

/* HotSpot redirects there the return of a frame that it has deoptimized. The handler pushes its own address. */
static bool is_deoptimization_handler(const uint8_t *at, uint64_t left) {
    bool calls_itself = left >= 5 && !memcmp(at, "\xe8\0\0\0\0", 5);
    bool pushes_r10 = left >= 13 && !memcmp(at, "\x49\xba", 2) && !memcmp(at + 10, "\x41\x52\xe9", 3);
    return calls_itself || pushes_r10;
}

static bool can_return_to(const uint8_t *code, uint64_t size, uint64_t offset) {
    return follows_call(code, offset) || is_deoptimization_handler(code + offset, size - offset);
}

/* The prologue is not looked for at the start, as constants and a check of the receiver may come first. */
static uint64_t find_prologue_end(struct cursor code) {
    const uint8_t *found = memmem(code.at, cursor_left(&code), "\x48\x8b\xec", 3); /* mov %rsp, %rbp */
    return found ? (uint64_t)(found - code.at) + 3 : 0;
}

static bool decode(struct cursor code, uint64_t offset, struct instruction *instruction) {
    cursor_take(&code, offset);
    return x86_64_instruction_decode(code, instruction);
}

/* A PLT entry has 16 bytes, and pushes a word before its last instruction. */
static struct rule_value read_expression(const Dwarf_Op *operations, size_t count, uint64_t address) {
    bool is_plt =
        count > 2 && operations[0].atom == DW_OP_breg0 + DWARF_RSP && operations[1].atom == DW_OP_breg0 + DWARF_RIP;
    if (!is_plt)
        return RULE_UNKNOWN;
    return RULE_SUM(BASE_SP, address % 16 >= 11 ? 2 * WORD : WORD);
}

/* The general registers come after five words of Linux's struct ucontext. */
static int32_t signal_slot(int number) {
    static const int order[] = {PERF_R8,  PERF_R9,  PERF_R10, PERF_R11, PERF_R12, PERF_R13,
                                PERF_R14, PERF_R15, PERF_RDI, PERF_RSI, PERF_RBP, PERF_RBX,
                                PERF_RDX, PERF_RAX, PERF_RCX, PERF_RSP, PERF_RIP};
    for (int32_t i = 0; i < (int32_t)ARRAY_LENGTH(order); i++)
        if (order[i] == number)
            return (5 + i) * WORD;
    return 0;
}

const struct processor processor_x86_64 = {
    .name = "x86_64",
    .perf_pc = PERF_RIP,
    .perf = {PERF_RSP, PERF_RBP, NO_REGISTER},
    .dwarf = {DWARF_RSP, DWARF_RBP, NO_REGISTER},
    .kept_registers = {NO_REGISTER, NO_REGISTER},
    .interpreter = {.return_address = WORD,
                    .caller_fp = 0,
                    .caller_sp = -WORD,
                    .last_sp = -2 * WORD,
                    .method = -3 * WORD,
                    .bytecode = {-7 * WORD, -8 * WORD}, /* JDK 8 has no slot for the class */
                    .method_register = PERF_RBX,
                    .bytecode_register = PERF_R13,
                    .sender_sp_register = PERF_R13},
    .exits = &exits_x86_64,
    .decode = decode,
    .find_prologue_end = find_prologue_end,
    .stored_rule = stored_rule,
    .can_return_to = can_return_to,
    .signal_slot = signal_slot,
    .read_expression = read_expression,
};
