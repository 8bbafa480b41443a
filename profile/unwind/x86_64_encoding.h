/* Splits an x86-64 instruction into its fields. Registers have the processor's own numbers. */
#pragma once

#include "base/cursor.h"

enum x86_64_register { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };

enum x86_64_map { MAP_PLAIN, MAP_0F, MAP_0F38, MAP_0F3A, MAP_HALF_FLOAT = 5, MAP_HALF_FLOAT_2 = 6 };

struct x86_64_encoding {
    size_t size;
    enum x86_64_map map;
    uint8_t opcode;
    uint8_t prefix; /* 0x66, 0xf2, 0xf3 or 0, also where VEX or EVEX implies it */
    uint8_t rex;    /* 0 if there is none; VEX and EVEX give one too */
    bool is_vector; /* encoded with VEX or EVEX */
    int vector_register;

    /* From the ModRM byte and what follows it. */
    int extension; /* the middle field, where it chooses the operation */
    int reg, rm;   /* `rm` is negative for an operand in memory */
    int base;      /* of that operand; negative if it has none */
    bool has_index;
    int32_t displacement;

    int64_t immediate;
};

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

/* False if the bytes end first, or are no instruction that a JVM generates. Those of APX are not known. */
bool x86_64_encoding_read(struct cursor code, struct x86_64_encoding *encoding);
