/* The rules that are found by following x86-64 code. */
#include "profile/unwind/traced_rules.h"
#include "profile/unwind/walk.h"
#include "profile/unwind/x86_64_instruction.h"
#include "tests/unit/support.h"

#define POINT(bytes, offset)                                                                                           \
    ((struct code_point){&processor_x86_64, cursor_over(bytes, sizeof(bytes) - 1), offset, false})
#define ROWS(bytes) cursor_over(bytes, sizeof(bytes) - 1)
#define CALL "\xe8\1\2\3\4"
#define JUMP_OUT "\xe9\1\2\3\4"

#define SP(offset) RULE_SUM(BASE_SP, offset)
#define AT_SP(offset) RULE_STORED(BASE_SP, offset)
#define SAME_FP RULE_SUM(BASE_FP, 0)

static void check_rule(struct unwind_rule rule, struct rule_value caller_sp, struct rule_value return_address,
                       struct rule_value caller_fp) {
    assert_true(rule_value_equals(rule.caller_sp, caller_sp));
    assert_true(rule_value_equals(rule.return_address, return_address));
    assert_true(rule_value_equals(rule.caller_fp, caller_fp));
}

TEST(an_adapter_has_its_return_address_in_a_register_while_it_moves_the_stack) {
    /* pop %rax; mov %rsp, %r13; sub $16, %rsp; mov %rax, (%rsp); mov 56(%rbx), %rcx; jmp *%rcx */
    static const char code[] = "\x58\x4c\x8b\xec\x48\x83\xec\x10\x48\x89\x04\x24\x48\x8b\x4b\x38\xff\xe1";
    check_rule(traced_rules_in_stub(POINT(code, 0), STUB_ADAPTER), SP(8), AT_SP(0), SAME_FP);
    check_rule(traced_rules_in_stub(POINT(code, 8), STUB_ADAPTER), RULE_REGISTER(PERF_R13), RULE_REGISTER(PERF_RAX),
               SAME_FP);
}

TEST(a_stub_that_unwinds_an_exception_is_under_the_method_that_it_pops) {
    /* sub $8, %rsp; call; add $8, %rsp; mov %rax, %rbx; pop %rdx; jmp *%rbx */
    static const char code[] = "\x48\x83\xec\x08" CALL "\x48\x83\xc4\x08\x48\x8b\xd8\x5a\xff\xe3";
    check_rule(traced_rules_in_stub(POINT(code, 9), STUB_ORDINARY), SP(16), AT_SP(8), SAME_FP);
}

TEST(there_is_no_rule_where_ways_disagree_or_a_loop_pushes) {
    assert_int_equal(traced_rules_in_stub(POINT("\x74\x02\x58\xc3\xc3", 0), STUB_ORDINARY).kind, RULE_NONE);
    assert_int_equal(traced_rules_in_stub(POINT("\x50\x75\xfd\x58\xc3", 0), STUB_ORDINARY).kind, RULE_NONE);
}

TEST(code_after_a_call_that_never_returns_does_not_count_against_a_plain_return) {
    check_rule(traced_rules_in_stub(POINT("\x74\x07" CALL "\x58\xc3\xc3", 0), STUB_ORDINARY), SP(8), AT_SP(0), SAME_FP);
}

TEST(the_interpreter_has_no_frame_at_a_methods_entry_and_exit) {
    /* pop %rax; push $0; jg back; push %rax; push %rbp; mov %rsp, %rbp; push %r13 */
    struct unwind_rule entry = traced_rules_in_interpreter(POINT("\x58\x6a\0\x7f\xfc\x50\x55\x48\x8b\xec\x41\x55", 1));
    check_rule(entry, RULE_REGISTER(PERF_R13), RULE_REGISTER(PERF_RAX), SAME_FP);
    assert_true(entry.enters_method);
    /* mov -8(%rbp), %rbx; leave; pop %r13; mov %rbx, %rsp; jmp *%r13 */
    static const char leaving[] = "\x48\x8b\x5d\xf8\xc9\x41\x5d\x48\x8b\xe3\x41\xff\xe5";
    assert_int_equal(traced_rules_in_interpreter(POINT(leaving, 4)).kind, RULE_INTERPRETER);
    check_rule(traced_rules_in_interpreter(POINT(leaving, 5)), RULE_REGISTER(PERF_RBX), AT_SP(0), SAME_FP);
}

/* The agent's rows say that the frame has 32 bytes throughout. */
static int32_t frame_size_at(struct code_point point) {
    return traced_rules_in_method(point, ROWS("\0\2\40")).caller_sp.offsets[0];
}

TEST(what_a_method_has_pushed_for_a_moment_adds_to_its_frame) {
    static const char code[] = "\x50\x51" CALL "\x59\x58" CALL "\xf4";
    assert_int_equal(frame_size_at(POINT(code, 0)), 32);
    assert_int_equal(frame_size_at(POINT(code, 7)), 48);
    assert_int_equal(frame_size_at(POINT(code, 8)), 40);
}

TEST(a_methods_own_stubs_have_their_own_heights) {
    assert_int_equal(frame_size_at(POINT("\x4d\x89\x97\1\2\0\0" JUMP_OUT, 0)), 8);      /* a poll on return */
    assert_int_equal(frame_size_at(POINT("\x48\xbb\0\0\0\0\0\0\0\0" JUMP_OUT, 0)), 40); /* a call of the interpreter */
    assert_int_equal(frame_size_at(POINT(JUMP_OUT, 0)), 32);                            /* the exception handler */
}

TEST(what_follows_a_methods_call_may_be_other_code) {
    struct code_point point = POINT(CALL "\x4d\x89\x97\1\2\0\0" JUMP_OUT, 5);
    point.is_return = true;
    assert_int_equal(frame_size_at(point), 32);
}

TEST(an_epilogue_that_the_agent_has_missed_is_not_taken_for_pops) {
    /* call; mov 16(%rsp), %rbp; add $24, %rsp; ret */
    static const char code[] = CALL "\x48\x8b\x6c\x24\x10\x48\x83\xc4\x18\xc3";
    assert_int_equal(frame_size_at(POINT(code, 0)), 32);
    assert_int_equal(frame_size_at(POINT(code, 14)), 8);
}

TEST(stubs_are_known_under_each_spelling) {
    assert_int_equal(stub_names_role("call_stub"), STUB_CALLS_JAVA);
    assert_int_equal(stub_names_role("Stub Generator call_stub_stub"), STUB_CALLS_JAVA);
    assert_int_equal(stub_names_role("call_stub_stub (stub gen)"), STUB_CALLS_JAVA);
    assert_int_equal(stub_names_role("Cont thaw return barrier"), STUB_CONTINUATION_BASE);
    assert_int_equal(stub_names_role("cont_returnBarrier_stub (stub gen)"), STUB_CONTINUATION_BASE);
    assert_int_equal(stub_names_role("Shared Runtime polling_page_return_handler_blob"), STUB_SAFEPOINT);
    assert_int_equal(stub_names_role("polling_page_return_handler_blob (shared runtime)"), STUB_SAFEPOINT);
    assert_int_equal(stub_names_role("upcall_stub_load_target"), STUB_ORDINARY);
    assert_int_equal(stub_names_role("call_stub.Main.run()"), STUB_ORDINARY);
}

/* --- Random stubs, which are run as they are written, so that the truth is known at each instruction */

enum { STACK_WORDS = 512, STACK_START = 0x10000, RETURN_ADDRESS = 0x777, CALLER_FP = 0x888, JUNK = 0x999 };
enum { ENTRY_SP = STACK_START + 8 * (STACK_WORDS - 1) };

struct machine {
    uint64_t offset, rax, rbp, rsp;
    uint64_t stack[STACK_WORDS];
};

struct writer {
    uint64_t seed;
    struct buffer code;
    struct machine now;
    VECTOR(struct machine) states; /* before each instruction */
};

#define EMIT(writer, bytes) emit(writer, bytes, sizeof(bytes) - 1)

static void emit(struct writer *writer, const char *bytes, size_t size) {
    writer->now.offset = writer->code.size;
    vector_push(&writer->states, writer->now);
    buffer_append(&writer->code, bytes, size);
}

static uint64_t *word_at(struct machine *machine, uint64_t address) {
    return &machine->stack[(address - STACK_START) / 8];
}

static void emit_push_rbp(struct writer *writer) {
    EMIT(writer, "\x55");
    writer->now.rsp -= 8;
    *word_at(&writer->now, writer->now.rsp) = writer->now.rbp;
}

static void emit_body(struct writer *writer, int depth, bool has_aligned);

static void emit_with_frame(struct writer *writer, int depth, bool has_aligned) {
    struct machine before = writer->now;
    emit_push_rbp(writer);
    EMIT(writer, "\x48\x8b\xec");
    writer->now.rbp = writer->now.rsp;
    EMIT(writer, "\x48\x83\xe4\xf0");
    writer->now.rsp &= ~15ULL;
    emit_body(writer, depth, has_aligned);
    EMIT(writer, "\xc9");
    writer->now.rsp = before.rsp;
    writer->now.rbp = before.rbp;
}

static void emit_with_rbp_as_scratch(struct writer *writer, int depth, bool has_aligned) {
    struct machine before = writer->now;
    emit_push_rbp(writer);
    EMIT(writer, "\x33\xed");
    writer->now.rbp = 0;
    emit_body(writer, depth, has_aligned);
    EMIT(writer, "\x5d");
    writer->now.rsp = before.rsp;
    writer->now.rbp = before.rbp;
}

/* As SHA-512's stub does, it keeps the old stack pointer in the aligned area. */
static void emit_with_aligned_area(struct writer *writer, int depth) {
    uint64_t before = writer->now.rsp;
    EMIT(writer, "\x48\x8b\xc4");
    writer->now.rax = before;
    EMIT(writer, "\x48\x83\xec\x20");
    writer->now.rsp -= 32;
    EMIT(writer, "\x48\x83\xe4\xe0");
    writer->now.rsp &= ~31ULL;
    EMIT(writer, "\x48\x89\x44\x24\x08");
    *word_at(&writer->now, writer->now.rsp + 8) = before;
    emit_body(writer, depth, true);
    EMIT(writer, "\x48\x8b\x64\x24\x08");
    writer->now.rsp = before;
}

static void emit_skippable(struct writer *writer, int depth, bool has_aligned) {
    EMIT(writer, "\x0f\x84\0\0\0\0");
    size_t start = writer->code.size;
    emit_body(writer, depth, has_aligned);
    buffer_patch(&writer->code, start - 4, &(uint32_t){(uint32_t)(writer->code.size - start)}, 4);
}

static void emit_body(struct writer *writer, int depth, bool has_aligned) {
    for (uint64_t left = 1 + random_below(&writer->seed, 2); left; left--) {
        uint64_t choice = depth ? random_below(&writer->seed, 5) : 4;
        if (choice == 0)
            emit_with_frame(writer, depth - 1, has_aligned);
        else if (choice == 1)
            emit_with_rbp_as_scratch(writer, depth - 1, has_aligned);
        else if (choice == 2 && !has_aligned)
            emit_with_aligned_area(writer, depth - 1);
        else if (choice == 3)
            emit_skippable(writer, depth - 1, has_aligned);
        else
            EMIT(writer, "\xc5\xd5\xfe\xe5"); /* vpaddd %ymm5, %ymm5, %ymm4 */
    }
}

/* False if there is no rule. */
static bool check_caller(const struct buffer *code, struct machine *machine) {
    struct code_point point = {&processor_x86_64, cursor_over(code->data, code->size), machine->offset, false};
    struct unwind_rule rule = traced_rules_in_stub(point, STUB_ORDINARY);
    if (rule.kind == RULE_NONE)
        return false;
    struct perf_event event = {.attr.sample_regs_user = 1 << PERF_RAX | 1 << PERF_RBP | 1 << PERF_RSP | 1 << PERF_RIP};
    uint64_t registers[] = {machine->rax, machine->rbp, machine->rsp, machine->offset};
    struct perf_sample sample = {.event = &event,
                                 .registers = cursor_over(registers, sizeof registers),
                                 .stack = cursor_over(word_at(machine, machine->rsp), ENTRY_SP + 8 - machine->rsp)};
    struct walk walk;
    assert_true(walk_init(&walk, &processor_x86_64, &sample));
    assert_true(walk_step(&walk, &rule));
    assert_int_equal(walk.pc, RETURN_ADDRESS);
    assert_int_equal(walk.sp, ENTRY_SP + 8);
    assert_int_equal(walk.fp, CALLER_FP);
    return true;
}

TEST(in_any_stub_a_rule_leads_to_the_true_caller_and_nearly_each_instruction_has_one) {
    size_t all = 0;
    size_t with_rule = 0;
    for (uint64_t seed = 0; seed < 500; seed++) {
        struct writer writer = {.seed = seed, .now = {.rax = JUNK, .rbp = CALLER_FP, .rsp = ENTRY_SP}};
        *word_at(&writer.now, ENTRY_SP) = RETURN_ADDRESS;
        emit_body(&writer, 4, false);
        EMIT(&writer, "\xc3");
        vector_for_each (machine, &writer.states) {
            with_rule += check_caller(&writer.code, machine);
        }
        all += writer.states.count;
        buffer_deinit(&writer.code);
        free(writer.states.items);
    }
    assert_true(all > 5000 && with_rule > 0.95 * (double)all);
}

TEST(any_bytes_give_a_rule_that_a_sample_can_supply_or_none) {
    uint64_t seed = 14;
    for (int round = 0; round < 20000; round++) {
        size_t size = 1 + random_below(&seed, 100);
        AUTO_FREE uint8_t *code = must(malloc(size));
        for (size_t i = 0; i < size; i++)
            code[i] = (uint8_t)random_below(&seed, 256);
        struct code_point point = {&processor_x86_64, cursor_over(code, size), random_below(&seed, size), round & 1};
        struct unwind_rule rules[] = {traced_rules_in_stub(point, STUB_ORDINARY), traced_rules_in_interpreter(point),
                                      traced_rules_in_method(point, ROWS("\0\2\40"))};
        for (const struct unwind_rule *rule = rules; rule < rules + ARRAY_LENGTH(rules); rule++)
            if (rule->kind == RULE_VALUES || rule->kind == RULE_BETWEEN_METHODS)
                assert_true(rule_value_is_usable(rule->caller_sp) && rule_value_is_usable(rule->return_address));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_adapter_has_its_return_address_in_a_register_while_it_moves_the_stack),
        cmocka_unit_test(a_stub_that_unwinds_an_exception_is_under_the_method_that_it_pops),
        cmocka_unit_test(there_is_no_rule_where_ways_disagree_or_a_loop_pushes),
        cmocka_unit_test(code_after_a_call_that_never_returns_does_not_count_against_a_plain_return),
        cmocka_unit_test(the_interpreter_has_no_frame_at_a_methods_entry_and_exit),
        cmocka_unit_test(what_a_method_has_pushed_for_a_moment_adds_to_its_frame),
        cmocka_unit_test(a_methods_own_stubs_have_their_own_heights),
        cmocka_unit_test(what_follows_a_methods_call_may_be_other_code),
        cmocka_unit_test(an_epilogue_that_the_agent_has_missed_is_not_taken_for_pops),
        cmocka_unit_test(stubs_are_known_under_each_spelling),
        cmocka_unit_test(in_any_stub_a_rule_leads_to_the_true_caller_and_nearly_each_instruction_has_one),
        cmocka_unit_test(any_bytes_give_a_rule_that_a_sample_can_supply_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
