/* The unwinder, on stacks built here and on this program's own. */
#include <link.h>
#include <signal.h>
#include <ucontext.h>

#include "profile/unwind/walk.h"
#include "tests/unit/stack_builder.h"
#include "tests/unit/support.h"

static char folder[] = "/tmp/perf-jvm-unit.XXXXXX";

static char *fold_stack(const char *processor, struct registers registers, const uint64_t *stack, size_t size) {
    AUTO(buffer) struct buffer recording = start_stack_recording(processor);
    put_stack_sample(&recording, registers, stack, size);
    return fold_bytes(recording.data, recording.size, folder, (struct report_options){.has_lines = true});
}

static void check_stack(struct registers registers, const uint64_t *stack, size_t size, const char *expected) {
    AUTO_FREE char *text = fold_stack("x86_64", registers, stack, size);
    AUTO_FREE char *line = must_format("java;[truncated];%s 1\n", expected);
    assert_string_equal(text, line);
}

/* The words after `expected` are the stack. It goes on with zeros, so that the copy does not run out. */
#define CHECK(pc, expected, ...)                                                                                       \
    check_stack((struct registers){.rsp = STACK, .rip = pc}, (uint64_t[32]){__VA_ARGS__}, 32 * 8, expected)

#define IN_MIDDLE MIDDLE + AFTER_CALL, 0, 0
#define CALLERS IN_MIDDLE, IN_MIDDLE, IN_MIDDLE
#define CALLER_NAMES "p.A.middle_[j];p.A.middle_[j];p.A.middle_[j];"

TEST(the_caller_is_found_in_each_part_of_a_prologue_and_in_the_body) {
    CHECK(LEAF, CALLER_NAMES "p.A.leaf_[j]", CALLERS);
    CHECK(LEAF + 1, CALLER_NAMES "p.A.leaf_[j]", 0, CALLERS);
    CHECK(LEAF + 8, CALLER_NAMES "p.A.leaf_[j]", 0, 0, 0, CALLERS);
}

TEST(an_address_that_follows_no_call_is_no_caller) {
    CHECK(LEAF, CALLER_NAMES "p.A.leaf_[j]", CALLERS, LEAF + AFTER_CALL + 1);
}

TEST(frames_after_a_leaf_are_taken_back_if_the_walk_fails_soon) {
    CHECK(LEAF, "p.A.leaf_[j]", IN_MIDDLE, IN_MIDDLE);
}

TEST(frames_are_kept_if_the_copy_runs_out) {
    check_stack((struct registers){.rsp = STACK, .rip = LEAF}, (uint64_t[]){IN_MIDDLE}, 3 * 8,
                "p.A.middle_[j];p.A.leaf_[j]");
}

TEST(a_rule_for_calls_holds_for_a_caller_and_not_for_a_leaf) {
    CHECK(STUB + 8, "stub", 0, CALLERS);
    CHECK(LEAF, CALLER_NAMES "stub;p.A.leaf_[j]", STUB + AFTER_CALL, 0, CALLERS);
}

TEST(an_adapter_has_the_callers_stack_pointer_in_a_register) {
    uint64_t stack[32] = {MIDDLE + AFTER_CALL, 1, 1, 1, 0, 0, IN_MIDDLE, IN_MIDDLE};
    check_stack((struct registers){.rsp = STACK, .rip = ADAPTER, .r13 = STACK + 4 * 8}, stack, sizeof stack,
                CALLER_NAMES "adapter");
}

TEST(an_interpreted_frame_has_its_method_and_line_between_compiled_ones) {
    check_stack(mixed_registers, mixed_stack, sizeof mixed_stack,
                "p.A.bare_[j];p.A.middle_[j];p.A.slow:8_[j];p.A.leaf_[j]");
}

TEST(an_interpreted_frame_whose_bytecode_is_not_its_methods_has_no_name) {
    uint64_t stack[ARRAY_LENGTH(mixed_stack)];
    memcpy(stack, mixed_stack, sizeof stack);
    stack[4] = BYTECODES + 16;
    check_stack(mixed_registers, stack, sizeof stack, "p.A.bare_[j];p.A.middle_[j];Interpreter_[j];p.A.leaf_[j]");
}

TEST(an_interpreted_leaf_has_its_line_from_a_register) {
    struct registers registers = {.rbp = STACK + 8 * 12, .rsp = STACK + 8 * 4, .rip = INTERPRETER, .r13 = BYTECODES};
    uint64_t stack[ARRAY_LENGTH(mixed_stack) + 3] = {0};
    memcpy(stack, mixed_stack, sizeof mixed_stack);
    stack[10] = 0;
    stack[16] = MIDDLE + AFTER_CALL;
    stack[19] = MIDDLE + AFTER_CALL;
    check_stack(registers, stack + 4, sizeof stack - 4 * 8, CALLER_NAMES "p.A.slow:7_[j]");
}

TEST(the_recording_chooses_the_processor) {
    AUTO_FREE char *text = fold_stack("s390x", mixed_registers, mixed_stack, sizeof mixed_stack);
    assert_string_equal(text, "java;[truncated];p.A.leaf_[j] 1\n");
}

TEST(a_return_address_can_be_in_a_link_register_but_only_the_leafs) {
    struct processor processor = {
        .perf_pc = 3, .kept_registers = {NO_REGISTER, NO_REGISTER}, .perf = {.sp = 2, .fp = 0, .link = 1}};
    struct perf_event event = {.attr.sample_regs_user = 0xf};
    uint64_t registers[] = {0x77, 0x1234, STACK, 0x1000};
    struct perf_sample sample = {.event = &event, .registers = cursor_over(registers, sizeof registers)};
    struct unwind_rule rule = {.kind = RULE_VALUES,
                               .caller_sp = RULE_SUM(BASE_SP, 0),
                               .return_address = RULE_REGISTER(1),
                               .caller_fp = RULE_SUM(BASE_FP, 0)};
    struct walk walk;
    assert_true(walk_init(&walk, &processor, &sample));
    assert_true(walk_step(&walk, &rule));
    assert_memory_equal(((uint64_t[]){walk.pc, walk.sp, walk.fp}), ((uint64_t[]){0x1234, STACK, 0x77}), 3 * 8);
    assert_false(walk_step(&walk, &rule));
}

TEST(any_stack_gives_one_line_that_ends_in_its_leaf) {
    static const uint64_t words[] = {0,
                                     METHOD,
                                     BYTECODES,
                                     STACK,
                                     STACK + 64,
                                     STACK + 200,
                                     -8ULL,
                                     INTERPRETER,
                                     LEAF + AFTER_CALL,
                                     ADAPTER + AFTER_CALL,
                                     MIDDLE,
                                     STUB + AFTER_CALL};
    uint64_t seed = 10;
    for (int round = 0; round < 1000; round++) {
        uint64_t stack[40];
        for (size_t i = 0; i < ARRAY_LENGTH(stack); i++)
            stack[i] = words[random_below(&seed, ARRAY_LENGTH(words))];
        struct registers registers = {stack[0], stack[1], STACK, LEAF + random_below(&seed, 64), stack[2]};
        AUTO_FREE char *text = fold_stack("x86_64", registers, stack, 8 * (1 + random_below(&seed, 40)));
        assert_string_equal(strrchr(text, ';'), ";p.A.leaf_[j] 1\n");
    }
}

#ifdef __x86_64__

static int put_own_mappings(struct dl_phdr_info *object, UNUSED size_t size, void *recording) {
    AUTO_FREE char *path = realpath(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", NULL);
    for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uint64_t words[] = {PAIR(10, 10), object->dlpi_addr + segment->p_vaddr, segment->p_memsz, segment->p_offset};
        if (path && segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            put_record(recording, PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, words, ARRAY_LENGTH(words), path, 4);
    }
    return 0;
}

/* The kernel reads the stack, as the sanitizer would object to its red zones. */
__attribute__((noinline)) static void sample_self(struct buffer *recording) {
    static ucontext_t context;
    static uint8_t stack[48000];
    getcontext(&context);
    const greg_t *values = context.uc_mcontext.gregs;
    AUTO_CLOSE int memory = open("/proc/self/mem", O_RDONLY);
    ssize_t size = pread(memory, stack, sizeof stack, values[REG_RSP]);
    assert_true(size > 0);
    put_stack_sample(recording, (struct registers){0, values[REG_RBP], values[REG_RSP], values[REG_RIP], 0}, stack,
                     (size_t)size);
}

/* alloca makes it keep a frame pointer. */
__attribute__((noinline)) static void call_with_frame_pointer(struct buffer *recording) {
    volatile char *room = alloca(recording->size);
    sample_self(recording);
    *room = 0;
}

TEST(native_code_is_unwound_to_its_root) {
    AUTO(buffer) struct buffer recording = start_stack_recording("x86_64");
    dl_iterate_phdr(put_own_mappings, &recording);
    call_with_frame_pointer(&recording);
    AUTO_FREE char *text = fold_bytes(recording.data, recording.size, folder, (struct report_options){0});
    assert_contains(text, "java;_start;");
    assert_contains(text, ";native_code_is_unwound_to_its_root;call_with_frame_pointer;sample_self 1\n");
}

static struct buffer *volatile handlers_recording;

static void handle_signal(UNUSED int number) {
    call_with_frame_pointer(handlers_recording);
}

TEST(a_signal_handler_is_under_the_code_that_it_has_interrupted) {
    AUTO(buffer) struct buffer recording = start_stack_recording("x86_64");
    dl_iterate_phdr(put_own_mappings, &recording);
    handlers_recording = &recording;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle_signal}, NULL);
    raise(SIGUSR1);
    handlers_recording = NULL;
    AUTO_FREE char *text = fold_bytes(recording.data, recording.size, folder, (struct report_options){0});
    assert_contains(text, "java;_start;");
    assert_contains(text, ";a_signal_handler_is_under_the_code_that_it_has_interrupted;");
    assert_contains(text, ";call_with_frame_pointer;sample_self 1\n");
}

#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_caller_is_found_in_each_part_of_a_prologue_and_in_the_body),
        cmocka_unit_test(an_address_that_follows_no_call_is_no_caller),
        cmocka_unit_test(frames_after_a_leaf_are_taken_back_if_the_walk_fails_soon),
        cmocka_unit_test(frames_are_kept_if_the_copy_runs_out),
        cmocka_unit_test(a_rule_for_calls_holds_for_a_caller_and_not_for_a_leaf),
        cmocka_unit_test(an_adapter_has_the_callers_stack_pointer_in_a_register),
        cmocka_unit_test(an_interpreted_frame_has_its_method_and_line_between_compiled_ones),
        cmocka_unit_test(an_interpreted_frame_whose_bytecode_is_not_its_methods_has_no_name),
        cmocka_unit_test(an_interpreted_leaf_has_its_line_from_a_register),
        cmocka_unit_test(the_recording_chooses_the_processor),
        cmocka_unit_test(a_return_address_can_be_in_a_link_register_but_only_the_leafs),
        cmocka_unit_test(any_stack_gives_one_line_that_ends_in_its_leaf),
#ifdef __x86_64__
        cmocka_unit_test(native_code_is_unwound_to_its_root),
        cmocka_unit_test(a_signal_handler_is_under_the_code_that_it_has_interrupted),
#endif
    };
    if (!mkdtemp(folder))
        return 1;
    save_jvm_with_rules(folder);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    save_file(folder, "jit-10.dump", NULL);
    save_file(folder, "jvm-10.sidecar", NULL);
    return rmdir(folder) || failures;
}
