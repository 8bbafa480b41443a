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
    walk->address_mask = processor->address_mask ? processor->address_mask(walk->sp) : UINT64_MAX;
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

static bool read_saved_register(struct walk *walk, int number, uint64_t *value) {
    int32_t slot = walk->processor->signal_slot(number);
    return slot && walk_read(walk, walk_slot(walk->signal_context, slot), value);
}

static bool read_kept_register(const struct walk *walk, int number, uint64_t *value) {
    for (size_t i = 0; i < RULE_KEPT_COUNT; i++)
        if (walk->processor->kept_registers[i] == number)
            *value = walk->kept[i];
    return *value;
}

bool walk_register(struct walk *walk, int number, uint64_t *value) {
    *value = 0;
    if (number == NO_REGISTER)
        return false;
    if (!walk->is_leaf)
        return read_kept_register(walk, number, value);
    if (walk->signal_context)
        return read_saved_register(walk, number, value);
    return perf_sample_register(walk->raw, (unsigned)number, value);
}

static bool find_base(struct walk *walk, const struct rule_value *how, uint64_t caller_sp, uint64_t *value) {
    switch (how->base) {
    case BASE_SP:
        *value = walk->sp;
        return true;
    case BASE_FP:
        *value = walk->fp;
        return true;
    case BASE_CALLER_SP:
        *value = caller_sp;
        return true;
    case BASE_REGISTER:
        return walk_register(walk, how->number, value);
    default:
        return false;
    }
}

static bool evaluate(struct walk *walk, const struct rule_value *how, uint64_t caller_sp, uint64_t *value) {
    if (!find_base(walk, how, caller_sp, value))
        return false;
    *value = walk_slot(*value, how->offsets[0]);
    for (unsigned i = 1; i <= how->loads; i++) {
        if (!walk_read(walk, *value, value))
            return false;
        *value = walk_slot(*value, how->offsets[i]);
    }
    return true;
}

bool walk_evaluate(struct walk *walk, const struct rule_value *how, uint64_t *value) {
    return evaluate(walk, how, 0, value);
}

/* GCC's tables do not say that an epilogue has popped the frame pointer again. Its slot is then below the stack. */
static bool is_popped(const struct walk *walk, const struct rule_value *how, uint64_t caller_sp) {
    return how->loads && how->base == BASE_CALLER_SP && walk_slot(caller_sp, how->offsets[0]) < walk->sp;
}

void walk_move(struct walk *walk, uint64_t return_address, uint64_t sp, uint64_t fp) {
    walk->pc = return_address & walk->address_mask;
    walk->sp = sp;
    walk->fp = fp;
    memset(walk->kept, 0, sizeof walk->kept);
    walk->is_leaf = false;
}

static bool find_caller_sp(struct walk *walk, const struct unwind_rule *rule, uint64_t *sp) {
    if (!evaluate(walk, &rule->caller_sp, 0, sp))
        return false;
    if (rule->may_overlap_caller && *sp < walk->sp)
        *sp = walk->sp;
    /* Only code that keeps its return address in a register can do without a frame. */
    bool needs_frame = rule->return_address.loads && !rule->may_overlap_caller;
    return *sp > walk->sp || (*sp == walk->sp && !needs_frame);
}

bool walk_step(struct walk *walk, const struct unwind_rule *rule) {
    if (walk->is_leaf && rule->holds_at_calls)
        return false;
    uint64_t sp;
    if (!find_caller_sp(walk, rule, &sp))
        return false;
    uint64_t fp = walk->fp;
    if (!is_popped(walk, &rule->caller_fp, sp) && !evaluate(walk, &rule->caller_fp, sp, &fp))
        return false;
    uint64_t return_address;
    if (!evaluate(walk, &rule->return_address, sp, &return_address))
        return false;
    uint64_t kept[RULE_KEPT_COUNT];
    for (size_t i = 0; i < RULE_KEPT_COUNT; i++)
        if (!rule->kept[i].base || !evaluate(walk, &rule->kept[i], sp, &kept[i]))
            kept[i] = 0;
    walk_move(walk, return_address, sp, fp);
    memcpy(walk->kept, kept, sizeof kept);
    return true;
}

/* A handler may run on a stack of its own, from which the interrupted one cannot be reached. */
bool walk_leave_signal_frame(struct walk *walk) {
    const struct processor *processor = walk->processor;
    walk->signal_context = walk->sp;
    walk->is_leaf = true;
    if (!walk_register(walk, processor->perf_pc, &walk->pc))
        return false;
    if (!walk_register(walk, processor->perf.fp, &walk->fp))
        return false;
    if (!walk_register(walk, processor->perf.sp, &walk->sp))
        return false;
    return walk->sp > walk->signal_context;
}
