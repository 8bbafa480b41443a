/* The table for arm64, where a call leaves the return address in the link register, and the stack as it was. */
#include "format/aarch64.h"

#include "base/cleanup.h"
#include "profile/unwind/aarch64_instruction.h"
#include "profile/unwind/exits.h"

enum { WORD = PROCESSOR_WORD };

static struct unwind_rule stored_rule(enum sidecar_rule stored, uint32_t size) {
    struct unwind_rule rule = {.kind = RULE_VALUES,
                               .caller_sp = RULE_SUM(BASE_SP, size),
                               .return_address = RULE_STORED(BASE_CALLER_SP, -WORD),
                               .caller_fp = RULE_STORED(BASE_CALLER_SP, -2 * WORD)};
    switch (stored) {
    case SIDECAR_RULE_STACK:
        rule.return_address = RULE_REGISTER(AARCH64_LINK);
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
    case SIDECAR_RULE_INTERPRETER:
        return (struct unwind_rule){.kind = RULE_INTERPRETER};
    default:
        return NO_RULE;
    }
}

/* HotSpot redirects there the return of a frame that it has deoptimized. Up to JDK 25 the handler takes its own
 * address, and later it is just after a call. */
static bool can_return_to(const uint8_t *code, uint64_t size, uint64_t offset) {
    bool is_deoptimization_handler = aarch64_word(code, size, offset, 0) == 0x1000001e; /* adr x30, . */
    bool follows_call = aarch64_is_call(aarch64_word(code, size, offset, -1));
    return offset % AARCH64_INSTRUCTION_SIZE == 0 && (follows_call || is_deoptimization_handler);
}

/* "add x29, sp", after the pair has been saved */
static bool ends_prologue(struct cursor code, uint64_t offset) {
    uint64_t size = cursor_left(&code);
    bool has_saved = aarch64_is(aarch64_word(code.at, size, offset, -1), 0xff407fff, 0xa9007bfd);
    return has_saved && aarch64_is(aarch64_word(code.at, size, offset, 0), 0xffc003ff, AARCH64_SET_FP);
}

/* The prologue is not looked for at the start, as constants and a check of the receiver may come first. */
static uint64_t find_prologue_end(struct cursor code) {
    for (uint64_t offset = 0; offset < cursor_left(&code); offset += AARCH64_INSTRUCTION_SIZE)
        if (ends_prologue(code, offset))
            return offset + AARCH64_INSTRUCTION_SIZE;
    return 0;
}

/* A method handle's intrinsic has barriers too, but no frame around them. A method's second entry makes its frame with
 * the same instructions as a barrier, but after a probe of the stack. */
static bool is_inside_frame(struct cursor code, uint64_t push) {
    uint64_t size = cursor_left(&code);
    int before = aarch64_is_hint(aarch64_word(code.at, size, push, -1)) ? -2 : -1;
    if (aarch64_word(code.at, size, push, before) == AARCH64_STACK_BANG)
        return false;
    int open_frames = 0;
    for (uint64_t offset = 0; offset < push; offset += AARCH64_INSTRUCTION_SIZE)
        open_frames += ends_prologue(code, offset) - (aarch64_word(code.at, size, offset, 0) == AARCH64_POP_LINKS);
    return open_frames > 0;
}

static bool is_in_inner_frame(struct cursor code, uint64_t offset) {
    enum { LONGEST_BARRIER = 128 };
    uint64_t size = cursor_left(&code);
    for (int count = 1; count < LONGEST_BARRIER; count++) {
        uint32_t word = aarch64_word(code.at, size, offset, -count);
        if (word == AARCH64_POP_LINKS)
            return false;
        if (word == AARCH64_SET_FP && aarch64_word(code.at, size, offset, -count - 1) == AARCH64_PUSH_LINKS)
            return is_inside_frame(code, offset - (uint64_t)(count + 1) * AARCH64_INSTRUCTION_SIZE);
    }
    return false;
}

/* Only the PLT's first entry pushes something, four instructions before its jump. */
static uint32_t pushed_by_veneer(struct cursor code, uint64_t offset, int jump) {
    bool is_first_entry = aarch64_word(code.at, cursor_left(&code), offset, jump - 4) == 0xa9bf7bf0; /* stp x16, x30 */
    return is_first_entry && jump < 4 ? 2 * WORD : 0;
}

/* The linker writes no tables for its PLT and its veneers, nor does Linux for the return from a signal handler. */
static struct unwind_rule undescribed_rule(struct cursor code, uint64_t offset) {
    enum { LONGEST_VENEER = 6 };
    uint64_t size = cursor_left(&code);
    /* mov x8, #__NR_rt_sigreturn; svc #0 */
    if (aarch64_word(code.at, size, offset, 0) == 0xd2801168 && aarch64_word(code.at, size, offset, 1) == 0xd4000001)
        return (struct unwind_rule){.kind = RULE_SIGNAL, .interrupts = true};
    if (aarch64_word(code.at, size, offset, -1) == 0xd2801168 && aarch64_word(code.at, size, offset, 0) == 0xd4000001)
        return (struct unwind_rule){.kind = RULE_SIGNAL, .interrupts = true};
    for (int count = 0; count < LONGEST_VENEER; count++) {
        uint32_t word = aarch64_word(code.at, size, offset, count);
        if (aarch64_is(word, 0xffffffdf, 0xd61f0200)) /* br x16, or x17 */
            return stored_rule(SIDECAR_RULE_STACK, pushed_by_veneer(code, offset, count));
        bool is_control = aarch64_is(word, 0x1c000000, 0x14000000);
        if (!aarch64_is_hint(word) && (is_control || (aarch64_target(word) | 1) != 17))
            break;
    }
    return NO_RULE;
}

/* A signature takes the bits above those that the kernel gives to addresses, which are 39, 42, 47 or 48. Stacks lie at
 * the top of that space, or with no limit on their size at a quarter of it. */
static uint64_t address_mask(uint64_t sp) {
    static const int narrower[] = {39, 42, 47};
    for (size_t i = 0; i < ARRAY_LENGTH(narrower); i++)
        if (sp >> (narrower[i] - 2) == 3)
            return (1ULL << narrower[i]) - 1;
    return (1ULL << 48) - 1;
}

/* The general registers come after Linux's struct siginfo, 22 words of its struct ucontext, and the fault's address. */
static int32_t signal_slot(int number) {
    return 128 + (22 + 1 + number) * WORD;
}

const struct processor processor_aarch64 = {
    .name = "aarch64",
    .perf_pc = AARCH64_PERF_PC,
    .perf = {AARCH64_SP, AARCH64_FP, AARCH64_LINK},
    .dwarf = {AARCH64_SP, AARCH64_FP, AARCH64_LINK},
    .kept_registers = {19, 23},
    .interpreter = {.return_address = WORD,
                    .caller_fp = 0,
                    .caller_sp = -WORD,
                    .last_sp = -2 * WORD,
                    .method = -3 * WORD,
                    .bytecode = {-7 * WORD, -9 * WORD}, /* JDK 8 has no slot for the class, nor one beside it */
                    .method_register = 12,
                    .bytecode_register = 22,
                    .sender_sp_register = NO_REGISTER},
    .exits = &exits_aarch64,
    .decode = aarch64_instruction_decode,
    .find_prologue_end = find_prologue_end,
    .stored_rule = stored_rule,
    .can_return_to = can_return_to,
    .signal_slot = signal_slot,
    .undescribed_rule = undescribed_rule,
    .is_in_inner_frame = is_in_inner_frame,
    .address_mask = address_mask,
};
