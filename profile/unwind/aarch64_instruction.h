/* Decodes arm64's instructions. */
#pragma once

#include "base/cursor.h"
#include "profile/unwind/instruction.h"

/* A jump through a register is told by the instructions before it, which is why the code does not start at it. */
bool aarch64_instruction_decode(struct cursor code, uint64_t offset, struct instruction *instruction);
