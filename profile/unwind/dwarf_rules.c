/* libdw runs the tables' programs, and gives each value as a DWARF expression. */
#include "profile/unwind/dwarf_rules.h"

#include <dwarf.h>

#include "base/cleanup.h"

enum register_state { REGISTER_UNDEFINED, REGISTER_UNCHANGED, REGISTER_ELSEWHERE };

static enum rule_base base_of(const struct processor *processor, uint64_t number) {
    if (number == (uint64_t)processor->dwarf.sp)
        return BASE_SP;
    return number == (uint64_t)processor->dwarf.fp ? BASE_FP : BASE_NONE;
}

static struct rule_value read_caller_sp(const struct processor *processor, Dwarf_Frame *row, uint64_t address) {
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(row, &operations, &count) || !count)
        return RULE_UNKNOWN;
    if (count == 1 && operations->atom == DW_OP_bregx)
        return RULE_SUM(base_of(processor, operations->number), operations->number2);
    return processor->read_expression ? processor->read_expression(operations, count, address) : RULE_UNKNOWN;
}

/* For REGISTER_ELSEWHERE it sets `saved`, to BASE_NONE if that takes more than an offset. */
static enum register_state read_register(Dwarf_Frame *row, int number, struct rule_value *saved) {
    Dwarf_Op memory[3];
    Dwarf_Op *operations;
    size_t count;
    *saved = RULE_UNKNOWN;
    if (dwarf_frame_register(row, number, memory, &operations, &count))
        return REGISTER_ELSEWHERE;
    if (!count)
        return operations ? REGISTER_UNDEFINED : REGISTER_UNCHANGED;
    if (count == 2 && operations[0].atom == DW_OP_call_frame_cfa && operations[1].atom == DW_OP_plus_uconst)
        *saved = RULE_STORED(BASE_CALLER_SP, operations[1].number);
    return REGISTER_ELSEWHERE;
}

/* On arm64, the tables of glibc's resolver of symbols leave out what the PLT has pushed, the return address last. */
static void include_return_address(struct unwind_rule *rule) {
    if (!rule->return_address.loads || rule->return_address.offsets[0] < 0)
        return;
    int32_t missed = rule->return_address.offsets[0] + PROCESSOR_WORD;
    rule->caller_sp = rule_value_plus(rule->caller_sp, missed);
    rule->return_address.offsets[0] -= missed;
    if (rule->caller_fp.loads)
        rule->caller_fp.offsets[0] -= missed;
    for (size_t i = 0; i < RULE_KEPT_COUNT; i++)
        if (rule->kept[i].loads)
            rule->kept[i].offsets[0] -= missed;
}

struct unwind_rule dwarf_rules_at(const struct processor *processor, Dwarf_CFI *tables, uint64_t address) {
    AUTO_FREE Dwarf_Frame *row = NULL;
    if (!tables || dwarf_cfi_addrframe(tables, address, &row))
        return NO_RULE;
    bool is_signal_frame = false;
    int return_column = dwarf_frame_info(row, NULL, NULL, &is_signal_frame);
    if (is_signal_frame)
        return (struct unwind_rule){.kind = RULE_SIGNAL, .interrupts = true};
    struct unwind_rule rule = {.kind = RULE_VALUES, .caller_sp = read_caller_sp(processor, row, address)};
    enum register_state return_state = read_register(row, return_column, &rule.return_address);
    if (return_state == REGISTER_UNCHANGED && return_column == processor->dwarf.link)
        rule.return_address = RULE_REGISTER(processor->perf.link);
    if (read_register(row, processor->dwarf.fp, &rule.caller_fp) != REGISTER_ELSEWHERE)
        rule.caller_fp = RULE_SUM(BASE_FP, 0);
    for (size_t i = 0; i < RULE_KEPT_COUNT && processor->kept_registers[i] != NO_REGISTER; i++)
        if (read_register(row, processor->kept_registers[i], &rule.kept[i]) == REGISTER_UNCHANGED)
            rule.kept[i] = RULE_REGISTER(processor->kept_registers[i]);
    include_return_address(&rule);
    if (rule.caller_sp.base && return_state == REGISTER_UNDEFINED)
        rule.kind = RULE_ROOT;
    else if (!rule.caller_sp.base || !rule.return_address.base || !rule.caller_fp.base)
        rule.kind = RULE_NONE;
    return rule;
}
