/* The rules for arm64 code: those that the agent finds, and those from following instructions. */
#include "agent/hotspot/eh_frame.h"
#include "profile/unwind/traced_rules.h"
#include "profile/unwind/walk.h"
#include "tests/unit/aarch64_code.h"
#include "tests/unit/support.h"

#define POINT(code, index) ((struct code_point){&processor_aarch64, code, 4 * (uint64_t)(index), false})
#define SAME_SP RULE_SUM(BASE_SP, 0)
#define SAME_FP RULE_SUM(BASE_FP, 0)

static void find_rows(struct buffer *rows, struct cursor code, uint32_t frame_size, const char *stub) {
    rules_find(&rules_aarch64, &(struct rules_code){rows, code.at, cursor_left(&code), frame_size}, stub);
}

/* Each row is "INSTRUCTION:RULE/SIZE". */
static void check_rows(struct cursor code, uint32_t frame_size, const char *stub, const char *expected) {
    AUTO(buffer) struct buffer rows = {0}, text = {0};
    find_rows(&rows, code, frame_size, stub);
    for (size_t i = 0; i < rows.size / sizeof(struct rule_row); i++) {
        const struct rule_row *row = (const struct rule_row *)rows.data + i;
        buffer_printf(&text, "%s%u:%d/%u", i ? " " : "", row->offset / 4, row->rule, row->size);
    }
    assert_string_equal(buffer_text(&text), expected);
}

TEST(a_compiled_method_has_its_frame_between_prologue_and_epilogue) {
    check_rows(WORDS(PROBE_STACK, SUB(SP, SP, 48), STP(FP, LR, 32), BL, LDP(FP, LR, 32), ADD(SP, SP, 48), RET, BL), 48,
               NULL, "0:1/0 3:1/48 4:2/48 6:1/48 7:1/0 8:2/48");
    check_rows(WORDS(SIGN_LR, PUSH(FP, LR), SUB(SP, SP, 1008), BL, ADD(SP, SP, 1008), POP(FP, LR), CHECK_LR, RET, BL),
               1024, NULL, "0:1/0 2:2/16 3:2/1024 5:2/16 6:1/0 8:2/1024");
}

TEST(a_stub_has_a_rule_only_if_its_form_is_known) {
    check_rows(WORDS(PUSH(FP, LR), ADD(FP, SP, 0), NOP, ADD(SP, FP, 0), POP(FP, LR), RET), 0, "copy",
               "0:1/0 1:2/16 2:4/0 5:1/0");
    check_rows(WORDS(LDR(8, 12, 64), BR(8)), 0, "vtable stub", "0:1/0");
    check_rows(WORDS(CLEAR(0), RET), 0, "other", "");
    check_rows(WORDS(CLEAR(0), RET), 64, "other", "0:3/64");
}

static void check_rule(struct unwind_rule rule, struct rule_value caller_sp, struct rule_value return_address,
                       struct rule_value caller_fp) {
    assert_true(rule_value_equals(rule.caller_sp, caller_sp));
    assert_true(rule_value_equals(rule.return_address, return_address));
    assert_true(rule_value_equals(rule.caller_fp, caller_fp));
}

TEST(an_adapter_has_the_callers_stack_pointer_in_a_register_once_it_has_made_room) {
    struct cursor code = WORDS(ADD(19, SP, 0), SUB(SP, SP, 32), LDR(8, 12, 56), BR(8));
    check_rule(traced_rules_in_stub(POINT(code, 0), STUB_ADAPTER), SAME_SP, RULE_REGISTER(LR), SAME_FP);
    check_rule(traced_rules_in_stub(POINT(code, 2), STUB_ADAPTER), RULE_REGISTER(19), RULE_REGISTER(LR), SAME_FP);
}

TEST(a_stub_that_unwinds_an_exception_is_under_the_method_that_it_pops) {
    struct cursor code = WORDS(PUSH(LR, 0), BL, POP(LR, 0), MOV(3, LR), CBZ(2), ADD(SP, FP, 0), BR(1));
    check_rule(traced_rules_in_stub(POINT(code, 2), STUB_ORDINARY), RULE_SUM(BASE_SP, 16), RULE_STORED(BASE_SP, 0),
               SAME_FP);
}

TEST(a_link_register_that_a_call_has_overwritten_is_no_caller) {
    assert_int_equal(traced_rules_in_stub(POINT(WORDS(BL, RET), 0), STUB_ORDINARY).kind, RULE_NONE);
    assert_int_equal(traced_rules_in_stub(POINT(WORDS(NOP, JUMP_OUT), 0), STUB_ORDINARY).kind, RULE_NONE);
}

TEST(the_interpreter_has_no_frame_of_its_own_at_a_methods_entry_and_exit) {
    struct cursor entering = WORDS(SUB(SP, SP, 96), STP(FP, LR, 80), ADD(FP, SP, 80), STP(AARCH64_ZERO, 19, 64));
    struct unwind_rule entry = traced_rules_in_interpreter(POINT(entering, 0));
    check_rule(entry, RULE_REGISTER(19), RULE_REGISTER(LR), SAME_FP);
    assert_true(entry.enters_method);
    struct cursor leaving = WORDS(LDUR(20, FP, -8), ADD(SP, FP, 0), POP(FP, LR), ADD(SP, 20, 0), RET);
    assert_int_equal(traced_rules_in_interpreter(POINT(leaving, 0)).kind, RULE_INTERPRETER);
    check_rule(traced_rules_in_interpreter(POINT(leaving, 3)), RULE_REGISTER(20), RULE_REGISTER(LR), SAME_FP);
}

TEST(barriers_in_a_method_with_no_frame_save_its_true_caller) {
#define BARRIER PUSH(FP, LR), ADD(FP, SP, 0), BL, ADD(SP, FP, 0), POP(FP, LR)
    struct cursor code = WORDS(BARRIER, BARRIER, LDR(8, 12, 56), BR(8));
    check_rule(traced_rules_in_method(POINT(code, 7), cursor_over("\0\1\0", 3)), RULE_SUM(BASE_FP, 16),
               RULE_STORED(BASE_FP, 8), RULE_STORED(BASE_FP, 0));
}

TEST(the_linkers_code_and_the_return_from_a_signal_need_no_tables) {
    const uint32_t address_page = 0x90000010; /* adrp x16 */
    struct cursor first = WORDS(PUSH(16, LR), address_page, LDR(17, 16, 8), ADD(16, 16, 8), BR(17));
    struct cursor later = WORDS(NOP, address_page, LDR(17, 16, 8), ADD(16, 16, 8), BR(17));
    check_rule(processor_aarch64.undescribed_rule(later, 4), SAME_SP, RULE_REGISTER(LR), SAME_FP);
    check_rule(processor_aarch64.undescribed_rule(first, 0), SAME_SP, RULE_REGISTER(LR), SAME_FP);
    check_rule(processor_aarch64.undescribed_rule(first, 4), RULE_SUM(BASE_SP, 16), RULE_REGISTER(LR), SAME_FP);
    assert_int_equal(processor_aarch64.undescribed_rule(WORDS(0xd2801168, 0xd4000001), 0).kind, RULE_SIGNAL);
    assert_int_equal(processor_aarch64.undescribed_rule(WORDS(BL, BR(17)), 0).kind, RULE_NONE);
}

TEST(a_signature_takes_the_bits_that_the_kernels_addresses_leave) {
    assert_int_equal(processor_aarch64.address_mask(0xffff9c5fe000), 0xffffffffffff);
    assert_int_equal(processor_aarch64.address_mask(0x7f9c5fe000), 0x7fffffffff);
    assert_int_equal(processor_aarch64.address_mask(0x3ff9c5fe000), 0x3ffffffffff);
    assert_int_equal(processor_aarch64.address_mask(0x40001c5fe000), 0xffffffffffff);
}

/* --- Random code, which is run as it is written, so that the truth is known at each instruction */

enum { STACK_WORDS = 512, RETURN_ADDRESS = 0x7770, CALLER_FP = 0x888, JUNK = 0x999 };
#define STACK_START 0xffff80000000ULL
#define ENTRY_SP (STACK_START + 8 * STACK_WORDS)

struct machine {
    uint64_t registers[AARCH64_PERF_PC + 1];
    uint64_t stack[STACK_WORDS];
};

struct writer {
    uint64_t seed;
    struct buffer code;
    bool lacks_fp; /* in such a method, no barrier makes a frame */
    struct machine now;
    VECTOR(struct machine) states; /* before each instruction */
};

static struct writer writer_with_seed(uint64_t seed) {
    return (struct writer){.seed = seed, .now.registers = {[FP] = CALLER_FP, [LR] = RETURN_ADDRESS, [SP] = ENTRY_SP}};
}

static void writer_deinit(struct writer *writer) {
    buffer_deinit(&writer->code);
    free(writer->states.items);
}

static uint64_t *word_at(struct machine *machine, uint64_t address) {
    return machine->stack + (address - STACK_START) / 8;
}

static void emit(struct writer *writer, uint32_t word) {
    writer->now.registers[AARCH64_PERF_PC] = writer->code.size;
    vector_push(&writer->states, writer->now);
    buffer_append(&writer->code, &word, sizeof word);
}

static void emit_setting(struct writer *writer, uint32_t word, int number, uint64_t value) {
    emit(writer, word);
    writer->now.registers[number] = value;
}

static void emit_sum(struct writer *writer, uint32_t target, uint32_t base, int amount) {
    uint32_t word = amount < 0 ? SUB(target, base, -amount) : ADD(target, base, amount);
    emit_setting(writer, word, target, writer->now.registers[base] + amount);
}

/* With a negative offset it is a push. */
static void emit_store(struct writer *writer, uint32_t first, uint32_t second, int offset) {
    emit(writer, offset < 0 ? PUSH(first, second) : STP(first, second, offset));
    uint64_t *registers = writer->now.registers;
    uint64_t *slots = word_at(&writer->now, registers[SP] + offset);
    slots[0] = registers[first];
    slots[1] = registers[second];
    registers[SP] += offset < 0 ? offset : 0;
}

/* With a negative offset it is a pop. */
static void emit_load(struct writer *writer, uint32_t first, uint32_t second, int offset) {
    emit(writer, offset < 0 ? POP(first, second) : LDP(first, second, offset));
    uint64_t *registers = writer->now.registers;
    const uint64_t *slots = word_at(&writer->now, registers[SP] + (offset < 0 ? 0 : offset));
    registers[first] = slots[0];
    registers[second] = slots[1];
    registers[SP] -= offset < 0 ? offset : 0;
}

static void emit_body(struct writer *writer, int depth, bool may_call);

static void emit_with_frame(struct writer *writer, int depth) {
    emit_store(writer, FP, LR, -16);
    emit_sum(writer, FP, SP, 0);
    emit_body(writer, depth, true);
    emit_sum(writer, SP, FP, 0);
    emit_load(writer, FP, LR, -16);
}

static void emit_with_pushed_link(struct writer *writer, int depth) {
    emit_store(writer, 0, LR, -16);
    emit_body(writer, depth, true);
    emit_load(writer, 0, LR, -16);
}

static void emit_skippable(struct writer *writer, int depth, bool may_call) {
    size_t start = writer->code.size;
    emit(writer, NOP);
    emit_body(writer, depth, may_call);
    buffer_patch(&writer->code, start, &(uint32_t){CBZ((uint32_t)(writer->code.size - start) / 4)}, 4);
}

static void emit_body(struct writer *writer, int depth, bool may_call) {
    for (uint64_t left = 1 + random_below(&writer->seed, 2); left; left--) {
        uint64_t choice = depth ? random_below(&writer->seed, 5) : 3 + random_below(&writer->seed, 2);
        if (choice == 0 && !writer->lacks_fp)
            emit_with_frame(writer, depth - 1);
        else if (choice == 1)
            emit_with_pushed_link(writer, depth - 1);
        else if (choice == 2)
            emit_skippable(writer, depth - 1, may_call);
        else if (choice == 3 && may_call)
            emit_setting(writer, BL, LR, JUNK);
        else
            emit_setting(writer, CLEAR(1), 1, 0);
    }
}

/* With a small frame or a large one, and with or without a frame pointer, as HotSpot's compilers make them. */
static void emit_method(struct writer *writer, int frame_size, bool keeps_fp) {
    bool is_small = frame_size < 512;
    int links = is_small ? frame_size - 16 : -16;
    emit_setting(writer, SIGN_LR, LR, RETURN_ADDRESS | SIGNATURE);
    if (is_small)
        emit_sum(writer, SP, SP, -frame_size);
    emit_store(writer, FP, LR, links);
    if (keeps_fp)
        emit_sum(writer, FP, SP, is_small ? links : 0);
    if (!is_small)
        emit_sum(writer, SP, SP, 16 - frame_size);
    writer->lacks_fp = !keeps_fp;
    if (!keeps_fp)
        emit_setting(writer, CLEAR(FP), FP, 0);
    emit_body(writer, 1, true);
    if (!is_small)
        emit_sum(writer, SP, SP, frame_size - 16);
    emit_load(writer, FP, LR, links);
    if (is_small)
        emit_sum(writer, SP, SP, frame_size);
    emit_setting(writer, CHECK_LR, LR, RETURN_ADDRESS);
    emit(writer, RET);
}

static void check_caller(const struct unwind_rule *rule, struct machine *machine) {
    struct perf_event event = {.attr.sample_regs_user = (2ULL << AARCH64_PERF_PC) - 1};
    uint64_t sp = machine->registers[SP];
    struct perf_sample sample = {.event = &event,
                                 .registers = cursor_over(machine->registers, sizeof machine->registers),
                                 .stack = cursor_over(word_at(machine, sp), ENTRY_SP - sp)};
    struct walk walk;
    assert_int_equal(rule->kind, RULE_VALUES);
    assert_true(walk_init(&walk, &processor_aarch64, &sample));
    assert_true(walk_step(&walk, rule));
    assert_int_equal(walk.pc, RETURN_ADDRESS);
    assert_int_equal(walk.sp, ENTRY_SP);
    assert_int_equal(walk.fp, CALLER_FP);
}

static struct code_point point_of(const struct writer *writer, const struct machine *machine) {
    struct cursor code = cursor_over(writer->code.data, writer->code.size);
    return (struct code_point){&processor_aarch64, code, machine->registers[AARCH64_PERF_PC], false};
}

TEST(in_any_stub_a_rule_leads_to_the_true_caller_and_nearly_each_instruction_has_one) {
    size_t all = 0;
    size_t with_rule = 0;
    for (uint64_t seed = 0; seed < 500; seed++) {
        AUTO(writer) struct writer writer = writer_with_seed(seed);
        emit_body(&writer, 4, false);
        emit(&writer, RET);
        vector_for_each (machine, &writer.states) {
            struct unwind_rule rule = traced_rules_in_stub(point_of(&writer, machine), STUB_ORDINARY);
            if (rule.kind != RULE_NONE)
                check_caller(&rule, machine);
            with_rule += rule.kind != RULE_NONE;
        }
        all += writer.states.count;
    }
    assert_true(all > 5000 && with_rule > 0.95 * (double)all);
}

static void append_stored_rows(struct buffer *out, const struct writer *writer, uint32_t frame_size) {
    AUTO(buffer) struct buffer rows = {0};
    find_rows(&rows, cursor_over(writer->code.data, writer->code.size), frame_size, NULL);
    for (size_t i = 0; i < rows.size / sizeof(struct rule_row); i++) {
        const struct rule_row *row = (const struct rule_row *)rows.data + i;
        buffer_append_varint(out, row->offset);
        buffer_append_varint(out, row->rule);
        buffer_append_varint(out, row->size);
    }
}

TEST(at_each_instruction_of_any_method_the_agents_rows_lead_to_the_true_caller) {
    for (uint64_t seed = 0; seed < 600; seed++) {
        AUTO(writer) struct writer writer = writer_with_seed(seed);
        int frame_size = 16 * (2 + (int)random_below(&writer.seed, 60));
        emit_method(&writer, frame_size, seed & 1);
        AUTO(buffer) struct buffer rows = {0};
        append_stored_rows(&rows, &writer, frame_size);
        vector_for_each (machine, &writer.states) {
            struct cursor stored = cursor_over(rows.data, rows.size);
            struct unwind_rule rule = traced_rules_in_method(point_of(&writer, machine), stored);
            check_caller(&rule, machine);
        }
    }
}

static void check_any_rows(struct cursor code, const char *stub, uint64_t room) {
    AUTO(buffer) struct buffer rows = {0}, record = {0};
    find_rows(&rows, code, 48, stub);
    const struct rule_row *row = (const struct rule_row *)rows.data;
    for (size_t i = 0; i < rows.size / sizeof *row; i++)
        assert_true(row[i].offset < cursor_left(&code) && (!i || row[i].offset >= row[i - 1].offset));
    eh_frame_append_record(&record, &(struct eh_frame_code){&rules_aarch64, &rows, cursor_left(&code), room}, 0);
    struct cursor bytes = cursor_over(record.data, record.size);
    cursor_take(&bytes, 32);
    assert_true(cursor_u64(&bytes) <= room);
}

static void check_any_rules(struct code_point point) {
    struct unwind_rule rules[] = {traced_rules_in_stub(point, STUB_ORDINARY), traced_rules_in_stub(point, STUB_ADAPTER),
                                  traced_rules_in_interpreter(point), traced_rules_in_native_leaf(point),
                                  traced_rules_in_method(point, cursor_over("\0\2\60", 3))};
    for (const struct unwind_rule *rule = rules; rule < rules + ARRAY_LENGTH(rules); rule++)
        if (rule->kind == RULE_VALUES || rule->kind == RULE_BETWEEN_METHODS)
            assert_true(rule_value_is_usable(rule->caller_sp) && rule_value_is_usable(rule->return_address));
}

TEST(any_words_give_rows_inside_them_and_rules_that_a_sample_can_supply) {
    static const uint32_t pieces[] = {PROBE_STACK,
                                      SUB(SP, SP, 48),
                                      SUB(SP, SP, 32),
                                      ADD(SP, SP, 48),
                                      ADD(SP, SP, 32),
                                      STP(FP, LR, 32),
                                      LDP(FP, LR, 32),
                                      PUSH(FP, LR),
                                      POP(FP, LR),
                                      ADD(FP, SP, 0),
                                      ADD(SP, FP, 0),
                                      STP(AARCH64_ZERO, 19, 64),
                                      LDR(8, 12, 56),
                                      BR(8),
                                      CBZ(3),
                                      BL,
                                      RET,
                                      SIGN_LR};
    uint64_t seed = 16;
    for (int round = 0; round < 20000; round++) {
        size_t count = 1 + random_below(&seed, 30);
        AUTO_FREE uint32_t *words = must(malloc(count * sizeof *words));
        for (size_t i = 0; i < count; i++)
            words[i] = random_below(&seed, 5) ? pieces[random_below(&seed, ARRAY_LENGTH(pieces))]
                                              : (uint32_t)random_below(&seed, 1ULL << 32);
        struct cursor code = cursor_over(words, count * sizeof *words - (round % 7 == 0));
        check_any_rows(code, round % 3 ? NULL : "stub", random_below(&seed, 150));
        check_any_rules((struct code_point){&processor_aarch64, code, 4 * random_below(&seed, count), round & 1});
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_compiled_method_has_its_frame_between_prologue_and_epilogue),
        cmocka_unit_test(a_stub_has_a_rule_only_if_its_form_is_known),
        cmocka_unit_test(an_adapter_has_the_callers_stack_pointer_in_a_register_once_it_has_made_room),
        cmocka_unit_test(a_stub_that_unwinds_an_exception_is_under_the_method_that_it_pops),
        cmocka_unit_test(a_link_register_that_a_call_has_overwritten_is_no_caller),
        cmocka_unit_test(the_interpreter_has_no_frame_of_its_own_at_a_methods_entry_and_exit),
        cmocka_unit_test(barriers_in_a_method_with_no_frame_save_its_true_caller),
        cmocka_unit_test(the_linkers_code_and_the_return_from_a_signal_need_no_tables),
        cmocka_unit_test(a_signature_takes_the_bits_that_the_kernels_addresses_leave),
        cmocka_unit_test(in_any_stub_a_rule_leads_to_the_true_caller_and_nearly_each_instruction_has_one),
        cmocka_unit_test(at_each_instruction_of_any_method_the_agents_rows_lead_to_the_true_caller),
        cmocka_unit_test(any_words_give_rows_inside_them_and_rules_that_a_sample_can_supply),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
