/* Only the stack is modelled as memory. Code is trusted not to reach its saved registers through other pointers. */
#include "profile/unwind/trace.h"

void trace_init(struct trace *trace, struct code_point start, size_t most_steps) {
    const struct processor *processor = start.processor;
    *trace = (struct trace){.processor = processor,
                            .code = start.code.at,
                            .size = cursor_left(&start.code),
                            .steps_left = most_steps,
                            .path = {.offset = start.offset, .popped = NO_REGISTER},
                            .instruction = {.flow = FLOW_NEXT, .popped = NO_REGISTER},
                            .is_on_path = true};
    for (int number = 0; number < REGISTER_COUNT; number++)
        trace->path.registers[number] = RULE_REGISTER(number);
    trace->path.registers[processor->perf.sp] = RULE_SUM(BASE_SP, 0);
    trace->path.registers[processor->perf.fp] = RULE_SUM(BASE_FP, 0);
}

void trace_deinit(struct trace *trace) {
    free(trace->waiting.items);
    free(trace->stores.items);
    free(trace->heights.items);
    map_deinit(&trace->met);
}

struct rule_value trace_load(const struct trace *trace, struct rule_value address) {
    for (size_t next = trace->path.last_store; next; next = trace->stores.items[next - 1].previous) {
        const struct trace_store *store = &trace->stores.items[next - 1];
        int64_t distance;
        if (rule_value_distance(store->address, address, &distance) && distance >= 0 && distance < PROCESSOR_WORD)
            return distance ? RULE_UNKNOWN : store->value;
    }
    return rule_value_stored_at(address);
}

static void store(struct trace *trace, struct rule_value address, struct rule_value value) {
    vector_push(&trace->stores, (struct trace_store){address, value, trace->path.last_store});
    trace->path.last_store = trace->stores.count;
}

static bool is_on_stack(const struct trace *trace, struct rule_value address) {
    int64_t distance;
    return rule_value_distance(address, trace_sp(trace), &distance) ||
           rule_value_distance(address, trace_fp(trace), &distance);
}

/* An unknown stack pointer gets a name, so that what is pushed there can be popped again. */
static void set_register(struct trace *trace, int number, struct rule_value value) {
    bool is_sp = number == trace->processor->perf.sp;
    if (is_sp && value.base == BASE_NONE && trace->new_sp_count < UINT8_MAX) {
        trace->new_sp_count++;
        value = (struct rule_value){.base = BASE_NEW_SP, .number = trace->new_sp_count};
    }
    if (is_sp)
        trace->path.popped = NO_REGISTER;
    if (number == trace->processor->perf.link)
        trace->path.link_slot = RULE_UNKNOWN;
    trace->path.registers[number] = value;
}

static void load_register(struct trace *trace, int number, struct rule_value address) {
    bool is_known = is_on_stack(trace, address);
    set_register(trace, number, is_known ? trace_load(trace, address) : RULE_UNKNOWN);
    if (is_known && number == trace->processor->perf.link)
        trace->path.link_slot = address;
}

static void apply_effect(struct trace *trace, const struct effect *effect) {
    const struct rule_value *registers = trace->path.registers;
    struct rule_value sum = rule_value_plus(registers[effect->base], effect->offset);
    const struct register_numbers *numbers = &trace->processor->perf;
    if (effect->kind != EFFECT_STORE && effect->number == numbers->sp && effect->base != numbers->sp)
        trace->path.has_reset_sp = effect->base == numbers->fp;
    if (effect->kind == EFFECT_SET)
        set_register(trace, effect->number, sum);
    else if (effect->kind == EFFECT_LOAD)
        load_register(trace, effect->number, sum);
    else if (is_on_stack(trace, sum))
        store(trace, sum, effect->number == NO_REGISTER ? RULE_UNKNOWN : registers[effect->number]);
}

static void apply(struct trace *trace) {
    const struct instruction *instruction = &trace->instruction;
    for (size_t i = 0; i < instruction->effect_count; i++)
        apply_effect(trace, &instruction->effects[i]);
    if (instruction->aligns_stack && trace->is_aligned)
        return;
    for (uint32_t left = instruction->clobbered; left; left &= left - 1)
        set_register(trace, __builtin_ctz(left), RULE_UNKNOWN);
    if (instruction->popped != NO_REGISTER)
        trace->path.popped = instruction->popped;
    if (instruction->flow == FLOW_CALL)
        trace->path.has_called = true;
}

/* False if the way need not be followed from here, because another has been. */
static bool arrive(struct trace *trace) {
    union map_value *met = must_insert(&trace->met, trace->path.offset);
    if (!met->number) {
        vector_push(&trace->heights, trace->path.has_called ? RULE_UNKNOWN : trace_sp(trace));
        met->number = trace->heights.count;
        return true;
    }
    int64_t distance;
    if (!trace->path.has_called &&
        rule_value_distance(trace->heights.items[met->number - 1], trace_sp(trace), &distance))
        trace->is_unbalanced |= distance != 0;
    return false;
}

static uint64_t target_of(const struct trace *trace) {
    return trace->path.offset + trace->instruction.size + (uint64_t)trace->instruction.distance;
}

/* False if the way ends with the instruction. */
static bool pass_instruction(struct trace *trace) {
    enum flow flow = trace->instruction.flow;
    uint64_t target = target_of(trace);
    apply(trace);
    trace->path.offset += trace->instruction.size;
    if (flow == FLOW_BRANCH && target < trace->size) {
        vector_push(&trace->waiting, trace->path);
        trace->waiting.items[trace->waiting.count - 1].offset = target;
    }
    if (flow == FLOW_JUMP)
        trace->path.offset = target;
    if (flow == FLOW_BRANCH || flow == FLOW_JUMP)
        return arrive(trace);
    return flow == FLOW_NEXT || flow == FLOW_CALL;
}

static bool decode(struct trace *trace) {
    uint64_t offset = trace->path.offset;
    if (offset >= trace->size)
        return false;
    return trace->processor->decode(cursor_over(trace->code, trace->size), offset, &trace->instruction);
}

bool trace_next(struct trace *trace) {
    if (!trace->steps_left)
        return false;
    trace->steps_left--;
    bool has_arrived = trace->is_on_path && pass_instruction(trace);
    while (!has_arrived || !decode(trace)) {
        if (!trace->waiting.count)
            return false;
        trace->waiting.count--;
        trace->path = trace->waiting.items[trace->waiting.count];
        has_arrived = arrive(trace);
    }
    trace->is_on_path = true;
    return true;
}

bool trace_jumps_out(const struct trace *trace) {
    return trace->instruction.flow == FLOW_JUMP && target_of(trace) >= trace->size;
}

struct rule_value trace_return_address(const struct trace *trace) {
    int link = trace->processor->perf.link;
    return link == NO_REGISTER ? trace_load(trace, trace_sp(trace)) : trace->path.registers[link];
}

struct rule_value trace_caller_sp(const struct trace *trace) {
    return rule_value_plus(trace_sp(trace), processor_call_size(trace->processor));
}

struct unwind_rule trace_rule_to(const struct trace *trace, struct rule_value return_address) {
    struct unwind_rule rule = rule_of_values(trace_caller_sp(trace), return_address, trace_fp(trace));
    const int *kept = trace->processor->kept_registers;
    for (size_t i = 0; i < RULE_KEPT_COUNT && kept[i] != NO_REGISTER; i++)
        rule.kept[i] = trace->path.registers[kept[i]];
    return rule;
}

struct unwind_rule trace_rule_on_return(const struct trace *trace) {
    return trace_rule_to(trace, trace_return_address(trace));
}
