/* The copy starts at the leaf's stack pointer, and stacks grow down. */
#include "profile/unwind/walk.h"

enum { LARGEST_FRAME = 1 << 20 };

bool walk_init(struct walk *walk, const struct processor *processor, const struct perf_sample *raw) {
    *walk = (struct walk){.processor = processor, .raw = raw, .is_leaf = true};
    if (!walk_register(walk, processor->perf_pc, &walk->pc))
        return false;
    if (!walk_register(walk, processor->perf.sp, &walk->sp))
        return false;
    walk_register(walk, processor->perf.fp, &walk->fp);
    walk->stack_start = walk->sp;
    return true;
}

bool walk_read(struct walk *walk, uint64_t address, uint64_t *value) {
    struct cursor stack = walk->raw->stack;
    cursor_take(&stack, address - walk->stack_start);
    *value = cursor_u64(&stack);
    if (stack.overrun && address > walk->stack_start && address - walk->stack_start < LARGEST_FRAME)
        walk->has_run_out = true;
    return !stack.overrun;
}

bool walk_register(const struct walk *walk, int number, uint64_t *value) {
    if (walk->is_leaf && number != PROCESSOR_NO_REGISTER && perf_sample_register(walk->raw, (unsigned)number, value))
        return true;
    *value = 0;
    return false;
}

static bool find_base(const struct walk *walk, enum rule_base base, uint64_t caller_sp, uint64_t *value) {
    switch (base) {
    case BASE_SP:
        *value = walk->sp;
        return true;
    case BASE_FP:
        *value = walk->fp;
        return true;
    case BASE_CALLER_SP:
        *value = caller_sp;
        return true;
    case BASE_LINK:
        return walk_register(walk, walk->processor->perf.link, value);
    case BASE_SENDER_SP:
        return walk_register(walk, walk->processor->interpreter.sender_sp_register, value);
    default:
        return false;
    }
}

static bool evaluate(struct walk *walk, struct rule_value how, uint64_t caller_sp, uint64_t *value) {
    if (!find_base(walk, how.base, caller_sp, value))
        return false;
    *value = walk_slot(*value, how.offset);
    if (how.is_stored)
        return walk_read(walk, *value, value);
    return true;
}

/* GCC's tables do not say that an epilogue has popped the frame pointer again. Its slot is then below the stack. */
static bool is_popped(const struct walk *walk, struct rule_value how, uint64_t caller_sp) {
    return how.is_stored && how.base == BASE_CALLER_SP && walk_slot(caller_sp, how.offset) < walk->sp;
}

bool walk_step(struct walk *walk, const struct unwind_rule *rule) {
    if (walk->is_leaf && rule->holds_at_calls)
        return false;
    uint64_t sp;
    if (!evaluate(walk, rule->caller_sp, 0, &sp))
        return false;
    /* Only code that keeps its return address in a register can do without a frame. */
    if (sp < walk->sp || (sp == walk->sp && rule->return_address.is_stored))
        return false;
    uint64_t fp = walk->fp;
    if (!is_popped(walk, rule->caller_fp, sp) && !evaluate(walk, rule->caller_fp, sp, &fp))
        return false;
    if (!evaluate(walk, rule->return_address, sp, &walk->pc))
        return false;
    walk->sp = sp;
    walk->fp = fp;
    walk->is_leaf = false;
    return true;
}
