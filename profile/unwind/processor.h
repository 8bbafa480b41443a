/* All that the unwinder must know of a processor. The recording chooses the table, not the machine that reads it.
 *
 * For a port:
 * 1. Add a file beside this one with a struct processor, and a row in processor.c.
 * 2. Take the registers' numbers from Linux's asm/perf_regs.h, and from the processor's DWARF ABI.
 * 3. Take the interpreter's layout and registers from HotSpot's frame_CPU.hpp and assembler_CPU.hpp.
 * 4. Have the agent write rules for that processor's code (agent/hotspot/), and say in docs/formats.md what each
 *    means there. `stored_rule` says the same in code.
 * 5. Write its decoder, and take the registers of its jumps from HotSpot's sharedRuntime_CPU.cpp and
 *    templateInterpreterGenerator_CPU.cpp.
 * 6. Have capture/ ask perf for the interpreter's registers.
 * 7. Add its cases to tests/unit/unwind_test.c and tests/unit/trace_test.c. */
#pragma once

#include <elfutils/libdw.h>

#include "base/cursor.h"
#include "format/sidecar.h"
#include "profile/unwind/instruction.h"
#include "profile/unwind/rule.h"

enum { PROCESSOR_WORD = 8 };

struct register_numbers {
    int sp, fp;
    int link; /* NO_REGISTER where a call pushes the return address */
};

/* An interpreted frame of HotSpot. The slots are offsets from its frame pointer. */
struct interpreter_layout {
    int32_t return_address, caller_fp, caller_sp, last_sp, method;
    int32_t bytecode[2]; /* on JDK 8, and on later ones; the last is the lowest slot that is read */
    /* perf's numbers */
    int method_register, bytecode_register, sender_sp_register;
};

/* The registers through which HotSpot's generated code jumps to other code, by perf's numbers. */
struct jump_registers {
    int to_compiled, to_interpreter; /* at the ends of adapters */
    int to_handler, throwing_pc;     /* to an exception's handler, with the address in its method in the second */
    uint32_t returns;                /* a bit for each through which the interpreter returns */
};

/* Where the kernel saves an interrupted frame's registers, from the stack pointer that a signal handler returns with.
 * By perf's numbers; 0 for one that is not there. */
struct signal_layout {
    int32_t slots[REGISTER_COUNT];
};

enum method_jump {
    JUMP_ORDINARY,
    JUMP_FROM_RETURN_POLL, /* to a safepoint; the frame is gone already */
    JUMP_FROM_CALL_STUB,   /* to an adapter; the method has called this stub of its own */
};

struct processor {
    const char *name; /* as uname gives it */
    int perf_pc;
    struct register_numbers perf, dwarf;
    struct interpreter_layout interpreter;
    struct jump_registers jumps;
    struct signal_layout signal;

    /* False if the code does not start with a known instruction. */
    bool (*decode)(struct cursor code, struct instruction *instruction);

    /* What the instruction before a jump in a compiled method says of it. */
    enum method_jump (*method_jump)(const uint8_t *code, uint64_t offset);

    /* Whether the compiled method has code that points the frame pointer to its frame. */
    bool (*keeps_frame_pointer)(struct cursor code);

    /* What a row of the sidecar means. */
    struct unwind_rule (*stored_rule)(enum sidecar_rule rule, uint32_t size);

    /* Whether a return address could point to this offset in generated code. */
    bool (*can_return_to)(const uint8_t *code, uint64_t size, uint64_t offset);

    /* The caller's stack pointer, for those DWARF expressions that the processor's compilers and linkers emit.
     * `address` is that of the instruction, in the file's own tables. BASE_NONE for any other expression. */
    struct rule_value (*read_expression)(const Dwarf_Op *operations, size_t count, uint64_t address);
};

extern const struct processor processor_x86_64;

/* NULL if there is no table for it. "" is this machine's, as a cut recording does not say. */
const struct processor *processor_named(const char *name);
