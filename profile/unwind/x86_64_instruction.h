/* The meaning of x86-64's instructions. */
#pragma once

#include "base/cursor.h"
#include "profile/unwind/instruction.h"

/* perf's numbers. */
enum { PERF_RAX, PERF_RBX, PERF_RCX, PERF_RDX, PERF_RSI, PERF_RDI, PERF_RBP, PERF_RSP, PERF_RIP };
enum { PERF_R8 = 16, PERF_R9, PERF_R10, PERF_R11, PERF_R12, PERF_R13, PERF_R14, PERF_R15 };

/* False if the code does not start with a known instruction. */
bool x86_64_instruction_decode(struct cursor code, struct instruction *instruction);
