/* The fields of arm64's instructions, which are all one little-endian word of 32 bits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { AARCH64_INSTRUCTION_SIZE = 4 };

/* An instruction, perf and DWARF all give a general register the same number. */
enum { AARCH64_FP = 29, AARCH64_LINK = 30, AARCH64_SP = 31, AARCH64_PERF_PC = 32 };

/* In most instructions that number reads as 0, and is not the stack pointer's. */
enum { AARCH64_ZERO = 31 };

#define AARCH64_PUSH_LINKS 0xa9bf7bfdU /* stp x29, x30, [sp, #-16]! */
#define AARCH64_POP_LINKS 0xa8c17bfdU  /* ldp x29, x30, [sp], #16 */
#define AARCH64_SET_FP 0x910003fdU     /* add x29, sp, #OFFSET */
#define AARCH64_STACK_BANG 0xf900013fU /* str xzr, [x9], after the instruction that sets x9 */

/* The instruction that many after the one at the offset. Outside the code it is 0, which is no instruction. */
static inline uint32_t aarch64_word(const uint8_t *code, uint64_t size, uint64_t offset, int count) {
    uint64_t at = offset + (uint64_t)((int64_t)count * AARCH64_INSTRUCTION_SIZE);
    uint32_t word = 0;
    if (at < size && size - at >= sizeof word)
        memcpy(&word, code + at, sizeof word);
    return word;
}

static inline int aarch64_field(uint32_t word, unsigned lowest, unsigned width) {
    return (int)(word >> lowest & ((1U << width) - 1));
}

static inline int aarch64_signed_field(uint32_t word, unsigned lowest, unsigned width) {
    int sign = 1 << (width - 1);
    return (aarch64_field(word, lowest, width) ^ sign) - sign;
}

static inline bool aarch64_bit(uint32_t word, unsigned number) {
    return word >> number & 1;
}

/* The register that is written, or that a store reads. */
static inline int aarch64_target(uint32_t word) {
    return aarch64_field(word, 0, 5);
}

static inline int aarch64_base(uint32_t word) {
    return aarch64_field(word, 5, 5);
}

static inline bool aarch64_is(uint32_t word, uint32_t mask, uint32_t value) {
    return (word & mask) == value;
}

/* Such as nop, or one that signs the link register. */
static inline bool aarch64_is_hint(uint32_t word) {
    return aarch64_is(word, 0xfffff01f, 0xd503201f);
}

static inline bool aarch64_is_call(uint32_t word) {
    return aarch64_is(word, 0xfc000000, 0x94000000) || aarch64_is(word, 0xfeff0000, 0xd63f0000); /* bl, or any blr */
}
