/* Machine code as text, through objdump. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

struct disassembled {
    uint64_t address;
    const char *text; /* the operation, one space, and the operands */
};

/* A zeroed struct is empty. */
struct disassembly {
    VECTOR(struct disassembled) instructions; /* by address */
    struct pool texts;
};

struct machine_code {
    uint32_t machine; /* as ELF numbers them */
    uint64_t address, size;
    const uint8_t *bytes;
};

void disassembly_deinit(struct disassembly *disassembly);

/* Decodes from `start` to the code's end, in place of what it had from there on. */
bool disassembly_decode(struct disassembly *disassembly, const struct machine_code *code, uint64_t start,
                        struct error *error);

/* Appends the instructions in objdump's output that lie after those which it has. */
void disassembly_parse(struct disassembly *disassembly, const char *output);

bool disassembled_is_call(const struct disassembled *instruction);

/* Whether it is a call or a jump to a fixed address, and which. */
bool disassembled_target(const struct disassembled *instruction, uint64_t *target);

/* Whether it is a call through a register that the instructions before it have set to a constant, and to which. Its
 * array has that many of them. */
bool disassembled_far_target(const struct disassembled *call, size_t count_before, uint64_t *target);
