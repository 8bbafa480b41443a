/* Makes an ELF file of what a process had mapped of one. */
#pragma once

#include "base/buffer.h"

/* `image` holds the mapped parts at their offsets in the file, whose start was at the address `base`. The section
 * headers are never mapped, so it gets new ones for its dynamic symbols and its notes. False if it is no ELF file. */
bool elf_rebuild(struct buffer *image, uint64_t base);
