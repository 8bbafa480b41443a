/* Spells an instruction, with names for what it calls. */
#pragma once

#include "report/annotate_code_samples.h"
#include "report/annotate_objdump.h"

/* `index` is that of the instruction in its array. `call` is the spot of its return address, or NULL. */
void annotate_code_calls_append(struct buffer *out, const struct annotation *annotation,
                                const struct sampled_code *code, const struct disassembled *instruction, size_t index,
                                const struct sampled_spot *call);

/* The frame's name, for a method without its package. */
const char *annotate_code_calls_short_name(const struct profile *profile, const struct frame *frame);
