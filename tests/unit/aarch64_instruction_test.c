/* The decoder for arm64, beside objdump. */
#include <elf.h>

#include "profile/unwind/aarch64_instruction.h"
#include "report/annotate_objdump.h"
#include "tests/unit/aarch64_code.h"
#include "tests/unit/support.h"

/* The last of the words. */
static struct instruction decode(struct cursor code) {
    struct instruction instruction;
    assert_true(aarch64_instruction_decode(code, cursor_left(&code) - AARCH64_INSTRUCTION_SIZE, &instruction));
    return instruction;
}

static void check_effect(struct effect actual, struct effect expected) {
    assert_memory_equal(&actual, &expected, sizeof actual);
}

TEST(moves_of_whole_words_are_told_exactly) {
    check_effect(decode(WORDS(SUB(SP, SP, 48))).effects[0], (struct effect){EFFECT_SET, SP, SP, -48});
    check_effect(decode(WORDS(MOV(3, LR))).effects[0], (struct effect){EFFECT_SET, 3, LR, 0});
    check_effect(decode(WORDS(LDUR(19, FP, -8))).effects[0], (struct effect){EFFECT_LOAD, 19, FP, -8});
    struct instruction push = decode(WORDS(PUSH(FP, LR)));
    check_effect(push.effects[0], (struct effect){EFFECT_STORE, FP, SP, -16});
    check_effect(push.effects[1], (struct effect){EFFECT_STORE, LR, SP, -8});
    check_effect(push.effects[2], (struct effect){EFFECT_SET, SP, SP, -16});
    assert_int_equal(decode(WORDS(POP(FP, 3))).popped, 3);
}

TEST(a_jump_is_known_by_the_instruction_that_made_its_address) {
    assert_int_equal(decode(WORDS(NOP, BR(8))).flow, FLOW_JUMP_TO_REGISTER);
    assert_int_equal(decode(WORDS(LDR(8, 12, 64), BR(8))).flow, FLOW_JUMP_THROUGH_FIELD);
    assert_int_equal(decode(WORDS(LDR(8, 12, 64), BR(8))).jump_register, 12);
    assert_int_equal(decode(WORDS(0xf8695aa9, BR(9))).flow, FLOW_JUMP_THROUGH_TABLE); /* ldr x9, [x21, w9, uxtw 3] */
    assert_int_equal(decode(WORDS(ADD(8, 8, 256), BR(8))).flow, FLOW_JUMP);
    assert_int_equal(decode(WORDS(CBZ(3))).distance, 8);
}

/* --- Random words */

static bool starts_with_any(const char *text, const char *const *starts) {
    for (; *starts; starts++)
        if (!strncmp(text, *starts, strlen(*starts)))
            return true;
    return false;
}

#define STARTS_WITH(text, ...) starts_with_any(text, (const char *const[]){__VA_ARGS__, NULL})

/* A bit for the general register that the operand names, or 0. */
static uint32_t register_in(const char *operand) {
    if (STARTS_WITH(operand, "sp", "wsp"))
        return 1U << SP;
    bool is_general = (*operand == 'x' || *operand == 'w') && operand[1] >= '0' && operand[1] <= '9';
    return is_general ? 1U << strtoul(operand + 1, NULL, 10) : 0;
}

/* Some of the registers that objdump's text says are written: the first operand, and a base that is moved. */
static uint32_t written_by_text(const char *text) {
    const char *operands = strchr(text, ' ');
    const char *address = strrchr(text, '[');
    bool moves_base = address && (strstr(address, "]!") || strstr(address, "], "));
    bool reads_first = STARTS_WITH(text, "st", "cm", "ccm", "tst", "cb", "tb", "br", "blr", "ret", "rmif", "setf",
                                   "cterm", "wf", "swp", "ldadd", "ldclr", "ldeor", "ldset", "ldsm", "ldum");
    return (moves_base ? register_in(address + 1) : 0) | (operands && !reads_first ? register_in(operands + 1) : 0);
}

/* Signatures count as no change. HotSpot has no use for tags on memory, or for instructions that copy and fill it. */
static bool is_judged(const char *text) {
    return !STARTS_WITH(text, ".inst", "udf", "pac", "aut", "xpac", "stg", "st2g", "stzg", "stz2g", "ldg", "irg",
                        "addg", "subg", "cpy", "set");
}

static uint32_t written_by(const struct instruction *instruction) {
    uint32_t written = instruction->clobbered;
    for (size_t i = 0; i < instruction->effect_count; i++)
        if (instruction->effects[i].kind != EFFECT_STORE)
            written |= 1U << instruction->effects[i].number;
    return written;
}

static void check_against(const char *text, uint32_t word) {
    struct instruction instruction;
    if (!aarch64_instruction_decode(WORDS(word), 0, &instruction) || instruction.flow == FLOW_STOP)
        return;
    uint32_t written = written_by(&instruction);
    if (written_by_text(text) & ~written)
        fail_msg("%08x, %s: a register is written that the decoder has missed", word, text);
    if (written >> SP && !strstr(text, "sp"))
        fail_msg("%08x, %s: the stack pointer is not written", word, text);
    assert_int_equal(instruction.flow == FLOW_CALL, STARTS_WITH(text, "bl ", "blr"));
}

TEST(any_instruction_writes_the_registers_that_objdump_shows) {
    enum { COUNT = 200000 };
    AUTO_FREE uint32_t *words = must(malloc(COUNT * sizeof *words));
    uint64_t seed = 16;
    for (size_t i = 0; i < COUNT; i++)
        words[i] = (uint32_t)random_below(&seed, 1ULL << 32);
    AUTO(disassembly) struct disassembly disassembly = {0};
    struct error error;
    struct machine_code code = {EM_AARCH64, 0, COUNT * sizeof *words, (const uint8_t *)words};
    assert_true(disassembly_decode(&disassembly, &code, 0, &error));
    size_t judged = 0;
    vector_for_each (line, &disassembly.instructions) {
        if (!is_judged(line->text))
            continue;
        check_against(line->text, words[line->address / sizeof *words]);
        judged++;
    }
    assert_true(judged > COUNT / 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moves_of_whole_words_are_told_exactly),
        cmocka_unit_test(a_jump_is_known_by_the_instruction_that_made_its_address),
        cmocka_unit_test(any_instruction_writes_the_registers_that_objdump_shows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
