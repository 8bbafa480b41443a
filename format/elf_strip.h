/* Makes a smaller copy of a shared library. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

/* Fills the empty buffer with the library less its debug information. Its code, symbols and build id stay. A file that
 * is not laid out as a linker does it is copied whole. */
void elf_strip_debug(struct buffer *out, struct cursor file);
