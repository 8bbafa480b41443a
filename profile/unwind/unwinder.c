/* Each step follows a rule, from DWARF's tables for native code and from the sidecar for generated code. Nothing is
 * guessed: where there is no rule, or its result cannot be a return address, the stack ends. */
#include "profile/unwind/unwinder.h"

#include "profile/symbols/interpreted.h"
#include "profile/unwind/dwarf_rules.h"
#include "profile/unwind/interpreter_step.h"

enum { MOST_FRAMES = 8192 };

void unwinder_deinit(struct unwinder *unwinder) {
    free(unwinder->rules.items);
}

static struct unwind_rule native_rule(const struct unwinder *unwinder, const struct location *location) {
    uint64_t address;
    struct unwind_rule rule = {.kind = RULE_NONE};
    if (images_address(unwinder->locations->images, location->image, location->offset, &address))
        rule = dwarf_rules_at(unwinder->processor, images_unwind_tables(location->image), address);
    rule.can_return_here = true;
    return rule;
}

static struct unwind_rule generated_rule(const struct processor *processor, const struct location *location) {
    const struct dump_code *code = location->code;
    uint32_t size;
    enum sidecar_rule stored = sidecar_rule_at(code->rule_rows, location->offset, &size);
    if (location_is_generated(location, FRAME_INTERPRETED))
        stored = SIDECAR_RULE_INTERPRETER;
    struct unwind_rule rule = processor->stored_rule(stored, size);
    rule.can_return_here =
        rule.kind == RULE_INTERPRETER || processor->can_return_to(code->bytes, code->size, location->offset);
    rule.interrupts = strstr(code->name, "SafepointBlob") || strstr(code->name, "polling_page");
    return rule;
}

static struct unwind_rule make_rule(const struct unwinder *unwinder, const struct location *location) {
    if (location->kind == LOCATION_NATIVE)
        return native_rule(unwinder, location);
    if (location->kind == LOCATION_GENERATED)
        return generated_rule(unwinder->processor, location);
    /* Code of which nothing is known is still a caller, if the frames before it were sure. */
    return (struct unwind_rule){.kind = RULE_NONE, .can_return_here = location->kind != LOCATION_UNMAPPED};
}

static const struct unwind_rule *rule_of(struct unwinder *unwinder, const struct location *location) {
    const struct unwind_rule **known = vector_at(&unwinder->rules, location->place.number);
    if (!*known) {
        struct unwind_rule rule = make_rule(unwinder, location);
        *known = pool_copy(&unwinder->locations->store->memory, &rule, sizeof rule);
    }
    return *known;
}

/* A leaf's rule can be wrong, as where code pushes a register for a moment, and then leads to a stale return address.
 * The walk fails soon after that, and the frames in between are taken back. */
static void take_back_doubtful(struct location_stack *stack, size_t leaf) {
    enum { DOUBTFUL_FRAMES = 3 };
    if (stack->count <= leaf + DOUBTFUL_FRAMES && stack->items[leaf]->kind == LOCATION_GENERATED)
        stack->count = leaf + 1;
}

static bool lacks_rules(const struct location *location) {
    return location_is_generated(location, FRAME_COMPILED) && location->code->dump->is_jvm &&
           !location->code->rule_rows.at;
}

static bool step(struct unwinder *unwinder, struct walk *walk, const struct unwind_rule *rule,
                 const struct location **location) {
    if (rule->kind == RULE_INTERPRETER)
        return interpreter_step(walk, unwinder->locations, location);
    if (rule->kind == RULE_VALUES)
        return walk_step(walk, rule);
    return false;
}

static enum unwind_end follow(struct unwinder *unwinder, struct walk *walk, struct process *process,
                              struct location_stack *stack) {
    bool is_return = false;
    while (stack->count < MOST_FRAMES) {
        const struct location *location =
            locations_in_process(unwinder->locations, process, walk->pc, is_return, walk->raw->time);
        if (location->ends_virtual_thread && !walk->is_leaf)
            return UNWIND_VIRTUAL_THREAD;
        const struct unwind_rule *rule = rule_of(unwinder, location);
        bool is_possible = is_return ? rule->can_return_here : location->kind != LOCATION_UNMAPPED;
        if (!walk->is_leaf && !is_possible)
            return UNWIND_TRUNCATED;
        bool has_caller = step(unwinder, walk, rule, &location);
        vector_push(stack, location);
        if (rule->kind == RULE_ROOT)
            return UNWIND_WHOLE;
        if (!has_caller)
            return lacks_rules(location) ? UNWIND_WITHOUT_RULES : UNWIND_TRUNCATED;
        is_return = !rule->interrupts;
    }
    return UNWIND_TRUNCATED;
}

enum unwind_end unwinder_run(struct unwinder *unwinder, struct process *process, const struct perf_sample *raw,
                             struct location_stack *stack) {
    if (!unwinder->processor) {
        store_warn(unwinder->locations->store,
                   "copied stacks can be unwound only for x86-64; record with frame pointers");
        return UNWIND_NOT_BEGUN;
    }
    struct walk walk;
    if (!walk_init(&walk, unwinder->processor, raw))
        return UNWIND_NOT_BEGUN;
    size_t leaf = stack->count;
    enum unwind_end end = follow(unwinder, &walk, process, stack);
    if (end == UNWIND_TRUNCATED && walk.has_run_out)
        return UNWIND_COPY_RAN_OUT;
    if (end == UNWIND_TRUNCATED || end == UNWIND_WITHOUT_RULES)
        take_back_doubtful(stack, leaf);
    return end;
}

/* Between two methods the register is no bytecode pointer, and there the frame pointers skip a frame too. */
const struct location *unwinder_name_leaf(struct unwinder *unwinder, const struct perf_sample *raw,
                                          const struct location *leaf) {
    if (!unwinder->processor)
        return leaf;
    uint64_t bytecode;
    if (!perf_sample_register(raw, (unsigned)unwinder->processor->interpreter.bytecode_register, &bytecode))
        return leaf;
    const struct sidecar_method *method =
        interpreted_by_bytecode(unwinder->locations->store, leaf->code->dump, bytecode, raw->time);
    return method ? interpreted_location(unwinder->locations, leaf, method, bytecode) : leaf;
}
