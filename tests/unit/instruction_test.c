/* The decoder for x86-64. */
#include "base/memory.h"
#include "profile/unwind/x86_64_instruction.h"
#include "tests/unit/support.h"

#define BIT(number) (1U << (number))
#define DECODE(bytes) decode(bytes, sizeof(bytes) - 1)

/* From a block of its exact size, so that ASan sees any read past the end. */
static bool try_decode(const void *bytes, size_t size, struct instruction *instruction) {
    AUTO_FREE void *copy = must(malloc(size ? size : 1));
    memcpy(copy, bytes, size);
    return x86_64_instruction_decode(cursor_over(copy, size), instruction);
}

static struct instruction decode(const void *bytes, size_t size) {
    struct instruction instruction;
    assert_true(try_decode(bytes, size, &instruction));
    assert_int_equal(instruction.size, size);
    return instruction;
}

static void check_effect(struct effect actual, struct effect expected) {
    assert_memory_equal(&actual, &expected, sizeof actual);
}

TEST(moves_of_whole_words_are_told_exactly) {
    check_effect(DECODE("\x48\x8b\xec").effects[0], (struct effect){EFFECT_SET, PERF_RBP, PERF_RSP, 0});
    check_effect(DECODE("\x48\x83\xec\x30").effects[0], (struct effect){EFFECT_SET, PERF_RSP, PERF_RSP, -48});
    check_effect(DECODE("\x4c\x8d\x6c\x24\x08").effects[0], (struct effect){EFFECT_SET, PERF_R13, PERF_RSP, 8});
    check_effect(DECODE("\x48\x8b\x5d\xf8").effects[0], (struct effect){EFFECT_LOAD, PERF_RBX, PERF_RBP, -8});
    check_effect(DECODE("\x41\x55").effects[0], (struct effect){EFFECT_STORE, PERF_R13, PERF_RSP, -8});
    assert_int_equal(DECODE("\xc9").popped, PERF_RBP);
}

TEST(other_instructions_clobber_the_general_registers_that_they_write) {
    assert_int_equal(DECODE("\x8b\xec").clobbered, BIT(PERF_RBP));                             /* mov %esp, %ebp */
    assert_int_equal(DECODE("\x48\x83\xe4\xe0").clobbered, BIT(PERF_RSP));                     /* and $-32, %rsp */
    assert_int_equal(DECODE("\x88\xc5").clobbered, BIT(PERF_RCX));                             /* mov %al, %ch */
    assert_int_equal(DECODE("\x40\x88\xc5").clobbered, BIT(PERF_RBP));                         /* mov %al, %bpl */
    assert_int_equal(DECODE("\x48\xf7\xe5").clobbered, BIT(PERF_RAX) | BIT(PERF_RDX));         /* mul %rbp */
    assert_int_equal(DECODE("\xc4\xe2\xd3\xf6\xd8").clobbered, BIT(PERF_RBP) | BIT(PERF_RBX)); /* mulx */
    assert_int_equal(DECODE("\xc4\xe1\xf9\x7e\xc5").clobbered, BIT(PERF_RBP));                 /* vmovq %xmm0, %rbp */
}

TEST(comparisons_and_vector_registers_of_the_same_numbers_leave_them_alone) {
    assert_int_equal(DECODE("\x49\x3b\x67\x28").clobbered, 0);         /* cmp 40(%r15), %rsp */
    assert_int_equal(DECODE("\xf7\xc4\x0f\0\0\0").clobbered, 0);       /* test $15, %esp */
    assert_int_equal(DECODE("\xf3\x0f\x7e\xe5").clobbered, 0);         /* movq %xmm5, %xmm4 */
    assert_int_equal(DECODE("\x62\xf1\x55\x48\xef\xe5").clobbered, 0); /* vpxord %zmm5, %zmm5, %zmm4 */
    assert_int_equal(DECODE("\xf0\x83\x04\x24\0").effect_count, 0);    /* lock addl $0, (%rsp) */
}

TEST(jumps_are_told_apart) {
    assert_int_equal(DECODE("\x0f\x87\xf0\xff\xff\xff").distance, -16);
    assert_int_equal(DECODE("\x41\xff\xe3").jump_register, PERF_R11);
    assert_int_equal(DECODE("\xff\x63\x40").flow, FLOW_JUMP_THROUGH_FIELD);
    assert_int_equal(DECODE("\x41\xff\x24\xda").flow, FLOW_JUMP_THROUGH_TABLE);
    assert_int_equal(DECODE("\x0f\x0b").flow, FLOW_STOP);
}

static void append_random(struct buffer *out, uint64_t *seed, size_t size) {
    for (size_t i = 0; i < size; i++)
        buffer_append_byte(out, (uint8_t)random_below(seed, 256));
}

static void append_random_operands(struct buffer *out, uint64_t *seed) {
    unsigned mode = (unsigned)random_below(seed, 4);
    unsigned base = (unsigned)random_below(seed, 8);
    bool is_scaled = mode != 3 && (base == 4 || random_below(seed, 2));
    buffer_append_byte(out, (uint8_t)(mode << 6 | random_below(seed, 8) << 3 | (is_scaled ? 4 : base)));
    if (is_scaled)
        buffer_append_byte(out, (uint8_t)(random_below(seed, 32) << 3 | base));
    bool is_absolute = mode == 0 && base == 5;
    append_random(out, seed, mode == 2 || is_absolute ? 4 : mode == 1);
}

TEST(an_instruction_has_its_size_with_any_operands) {
    static const struct {
        const char *opcode;
        size_t immediate_size;
    } forms[] = {
        {"\x8b", 0},         {"\x4d\x89", 0},         {"\x48\x83", 1},         {"\x81", 4},
        {"\x66\x81", 2},     {"\x66\x48\x81", 4},     {"\xf0\x48\x0f\xb1", 0}, {"\x69", 4},
        {"\x66\x0f\x70", 1}, {"\x66\x0f\x38\xdc", 0}, {"\x66\x0f\x3a\x44", 1}, {"\xdd", 0},
        {"\xc5\xfd\xfe", 0}, {"\xc5\xfd\x72", 1},     {"\xc4\x63\xfb\xf0", 1}, {"\x62\xf3\x7d\x48\x25", 1},
    };
    uint64_t seed = 12;
    for (int round = 0; round < 20000; round++) {
        size_t form = random_below(&seed, ARRAY_LENGTH(forms));
        AUTO(buffer) struct buffer bytes = {0};
        buffer_append_text(&bytes, forms[form].opcode);
        append_random_operands(&bytes, &seed);
        append_random(&bytes, &seed, forms[form].immediate_size);
        decode(bytes.data, bytes.size);
    }
}

TEST(any_bytes_are_refused_or_give_an_instruction_that_needs_all_its_bytes_and_no_more) {
    uint64_t seed = 13;
    int decoded = 0;
    for (int round = 0; round < 100000; round++) {
        AUTO(buffer) struct buffer bytes = {0};
        append_random(&bytes, &seed, 20);
        struct instruction whole;
        if (!try_decode(bytes.data, bytes.size, &whole))
            continue;
        decoded++;
        assert_in_range(whole.size, 1, 15);
        struct instruction alone = decode(bytes.data, whole.size);
        assert_int_equal(alone.flow, whole.flow);
        assert_int_equal(alone.clobbered, whole.clobbered);
        assert_false(try_decode(bytes.data, whole.size - 1, &alone));
    }
    assert_true(decoded > 50000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moves_of_whole_words_are_told_exactly),
        cmocka_unit_test(other_instructions_clobber_the_general_registers_that_they_write),
        cmocka_unit_test(comparisons_and_vector_registers_of_the_same_numbers_leave_them_alone),
        cmocka_unit_test(jumps_are_told_apart),
        cmocka_unit_test(an_instruction_has_its_size_with_any_operands),
        cmocka_unit_test(any_bytes_are_refused_or_give_an_instruction_that_needs_all_its_bytes_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
