/* Assembles the arm64 instructions that tests need. */
#pragma once

#include "format/aarch64.h"

enum { FP = AARCH64_FP, LR = AARCH64_LINK, SP = AARCH64_SP };

#define PAIR_OF(operation, first, second, offset)                                                                      \
    ((operation) | ((uint32_t)((offset) / 8) & 0x7f) << 15 | (second) << 10 | SP << 5 | (first))
#define STP(first, second, offset) PAIR_OF(0xa9000000U, first, second, offset)
#define LDP(first, second, offset) PAIR_OF(0xa9400000U, first, second, offset)
#define PUSH(first, second) PAIR_OF(0xa9800000U, first, second, -16)
#define POP(first, second) PAIR_OF(0xa8c00000U, first, second, 16)
#define ADD(target, base, amount) (0x91000000U | (amount) << 10 | (base) << 5 | (target))
#define SUB(target, base, amount) (0xd1000000U | (amount) << 10 | (base) << 5 | (target))
#define LDR(target, base, offset) (0xf9400000U | (offset) / 8 << 10 | (base) << 5 | (target))
#define LDUR(target, base, offset) (0xf8400000U | ((uint32_t)(offset)&0x1ff) << 12 | (base) << 5 | (target))
#define MOV(target, source) (0xaa0003e0U | (source) << 16 | (target))
#define CLEAR(target) (0xd2800000U | (target))
#define BR(number) (0xd61f0000U | (number) << 5)
#define CBZ(count) (0xb4000000U | (count) << 5)
#define BL 0x94001000U
#define JUMP_OUT 0x14001000U
#define RET 0xd65f03c0U
#define NOP 0xd503201fU
#define SIGN_LR 0xd503231fU  /* paciaz */
#define CHECK_LR 0xd503239fU /* autiaz */
#define PROBE_STACK 0xd14053e9U, 0xf900013fU

/* What a signature may put in the top bits of an address. */
#define SIGNATURE 0x0025000000000000ULL

#define WORDS(...) cursor_over((uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))
