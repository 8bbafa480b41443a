/* Each step follows a rule. Nothing is guessed: where there is no rule, or its result cannot be a return address, the
 * stack ends. */
#include "profile/unwind/unwinder.h"

#include "profile/symbols/interpreted.h"
#include "profile/unwind/interpreter_step.h"
#include "profile/unwind/location_rules.h"

enum { MOST_FRAMES = 8192 };

void unwinder_deinit(struct unwinder *unwinder) {
    free(unwinder->rules.items);
    free(unwinder->links.items);
    pool_deinit(&unwinder->distinct_rules);
}

/* A rule from the instructions also serves where none was asked for, so it takes the other's place. */
static const struct unwind_rule *rule_of(struct unwinder *unwinder, const struct location *location,
                                         bool follows_java_call) {
    const struct unwind_rule **known = vector_at(&unwinder->rules, location->place.number);
    if (!*known || ((*known)->needs_java_call && !follows_java_call)) {
        struct unwind_rule rule =
            location_rules_find(unwinder->processor, unwinder->locations->images, location, follows_java_call);
        uint32_t number = pool_add(&unwinder->distinct_rules, &rule, sizeof rule);
        *known = unwinder->distinct_rules.entries.items[number].data;
    }
    return *known;
}

/* A leaf's rule can be wrong, as where code has been patched since the agent saw it, and then leads to a stale return
 * address. The walk fails soon after that, and the frames in between are taken back. */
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
    if (rule->kind == RULE_INTERPRETER || rule->kind == RULE_BETWEEN_METHODS)
        return interpreter_step(walk, rule, unwinder->locations, location);
    if (rule->kind == RULE_SIGNAL)
        return walk_leave_signal_frame(walk);
    if (rule->kind == RULE_VALUES)
        return walk_step(walk, rule);
    return false;
}

static enum unwind_end follow(struct unwinder *unwinder, struct walk *walk, struct process *process,
                              struct location_stack *stack) {
    bool is_return = false;
    bool follows_java_call = false;
    size_t leaf = stack->count;
    while (stack->count < MOST_FRAMES) {
        const struct location *location =
            locations_in_process(unwinder->locations, process, walk->pc, is_return, walk->raw->time);
        if (location->ends_virtual_thread && !walk->is_leaf)
            return UNWIND_VIRTUAL_THREAD;
        const struct unwind_rule *rule = rule_of(unwinder, location, follows_java_call);
        bool is_possible = is_return ? rule->can_return_here : location->kind != LOCATION_UNMAPPED;
        if (stack->count > leaf && !is_possible)
            return UNWIND_TRUNCATED;
        bool has_caller = step(unwinder, walk, rule, &location);
        vector_push(stack, location);
        if (rule->kind == RULE_ROOT)
            return UNWIND_WHOLE;
        if (!has_caller)
            return lacks_rules(location) ? UNWIND_WITHOUT_RULES : UNWIND_TRUNCATED;
        is_return = !rule->interrupts;
        follows_java_call = rule->is_java;
    }
    return UNWIND_TRUNCATED;
}

enum unwind_end unwinder_run(struct unwinder *unwinder, struct process *process, const struct perf_sample *raw,
                             struct location_stack *stack) {
    if (!unwinder->processor) {
        store_warn(unwinder->locations->store,
                   "copied stacks can be unwound only for x86-64 and arm64; record with frame pointers");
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

enum frame_link unwinder_link(struct unwinder *unwinder, const struct location *location) {
    if (!unwinder->processor)
        return LINK_TO_CALLER;
    uint8_t *known = vector_at(&unwinder->links, location->place.number);
    if (*known == LINK_NOT_JUDGED)
        *known = (uint8_t)frame_links_judge(unwinder->processor, unwinder->locations->images, location);
    return (enum frame_link)(*known);
}

bool unwinder_link_register(const struct unwinder *unwinder, const struct perf_sample *raw, uint64_t leaf,
                            uint64_t *address) {
    if (!perf_sample_register(raw, (unsigned)unwinder->processor->perf.link, address))
        return false;
    /* Shared libraries and generated code lie as high as stacks do. */
    *address &= unwinder->processor->address_mask(leaf);
    return true;
}

static const struct sidecar_method *method_in_register(struct unwinder *unwinder, const struct perf_sample *raw,
                                                       const struct location *leaf) {
    uint64_t address;
    if (!perf_sample_register(raw, (unsigned)unwinder->processor->interpreter.method_register, &address))
        return NULL;
    return interpreted_by_address(unwinder->locations->store, leaf->code->dump, address, raw->time);
}

/* At a method's entry the register is no bytecode pointer on x86-64, and on arm64 the rule says that it is not. */
const struct location *unwinder_name_leaf(struct unwinder *unwinder, const struct perf_sample *raw,
                                          const struct location *leaf) {
    if (!unwinder->processor)
        return leaf;
    uint64_t bytecode;
    if (!perf_sample_register(raw, (unsigned)unwinder->processor->interpreter.bytecode_register, &bytecode))
        return leaf;
    const struct unwind_rule *rule = rule_of(unwinder, leaf, false);
    if (rule->lacks_bytecode) {
        const struct sidecar_method *entered = rule->enters_method ? method_in_register(unwinder, raw, leaf) : NULL;
        return entered ? interpreted_location(unwinder->locations, leaf, entered, entered->bytecodes) : leaf;
    }
    const struct sidecar_method *method =
        interpreted_by_bytecode(unwinder->locations->store, leaf->code->dump, bytecode, raw->time);
    return method ? interpreted_location(unwinder->locations, leaf, method, bytecode) : leaf;
}
