/* All that the unwinder must know of a processor. The recording chooses the table, not the machine that reads it.
 *
 * For a port:
 * 1. Add a file beside this one with a struct processor, and a row in processor.c.
 * 2. Take the registers' numbers from Linux's asm/perf_regs.h, and from the processor's DWARF ABI.
 * 3. Take the interpreter's layout and registers from HotSpot's frame_CPU.hpp and assembler_CPU.hpp.
 * 4. Have the agent write rules for that processor's code (agent/hotspot/), and say in docs/formats.md what each
 *    means there. `stored_rule` says the same in code.
 * 5. Write its decoder, and its struct exits from HotSpot's sharedRuntime_CPU.cpp and
 *    templateInterpreterGenerator_CPU.cpp.
 * 6. Have capture/ ask perf for the interpreter's registers.
 * 7. Test it as tests/unit/aarch64_*.c and tests/arm64/ do. */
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
    int method_register, bytecode_register;
    int sender_sp_register; /* NO_REGISTER unless a frame is built word by word, with pushes */
};

struct exits;

struct processor {
    const char *name; /* as uname gives it */
    int perf_pc;
    struct register_numbers perf, dwarf;
    /* Those that functions keep for their callers, and in which generated code holds its return address over a call.
     * perf and DWARF must number them alike. */
    int kept_registers[RULE_KEPT_COUNT];
    struct interpreter_layout interpreter;
    const struct exits *exits;

    /* False if there is no known instruction at the offset. */
    bool (*decode)(struct cursor code, uint64_t offset, struct instruction *instruction);

    /* The offset after the first code that points the frame pointer to a compiled method's frame; 0 if it has none. */
    uint64_t (*find_prologue_end)(struct cursor code);

    /* What a row of the sidecar means. */
    struct unwind_rule (*stored_rule)(enum sidecar_rule rule, uint32_t size);

    /* Whether a return address could point to this offset in generated code. */
    bool (*can_return_to)(const uint8_t *code, uint64_t size, uint64_t offset);

    /* Where the kernel saves a register of an interrupted frame, from the stack pointer that a signal handler returns
     * with. 0 for one that is not there. */
    int32_t (*signal_slot)(int perf_number);

    /* The rest may be NULL. */

    /* The caller's stack pointer, for those DWARF expressions that the processor's compilers and linkers emit.
     * `address` is that of the instruction, in the file's own tables. BASE_NONE for any other expression. */
    struct rule_value (*read_expression)(const Dwarf_Op *operations, size_t count, uint64_t address);

    /* For native code that has no tables, if its form is known. Such code is then also traced where it is a leaf. */
    struct unwind_rule (*undescribed_rule)(struct cursor code, uint64_t offset);

    /* Whether a collector's barrier has made a frame of its own at that place in a compiled method. */
    bool (*is_in_inner_frame)(struct cursor code, uint64_t offset);

    /* The bits of a signed return address that are the address, in a process with this stack pointer. */
    uint64_t (*address_mask)(uint64_t sp);
};

extern const struct processor processor_x86_64, processor_aarch64;

static inline bool processor_has_link(const struct processor *processor) {
    return processor->perf.link != NO_REGISTER;
}

/* How far a call moves the stack pointer. */
static inline int32_t processor_call_size(const struct processor *processor) {
    return processor_has_link(processor) ? 0 : PROCESSOR_WORD;
}

/* NULL if there is no table for it. "" is this machine's, as a cut recording does not say. */
const struct processor *processor_named(const char *name);
