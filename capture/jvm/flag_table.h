/* Reads a HotSpot's flags from its memory, through the VMStructs tables that libjvm.so exports. No file is needed, so
 * this works after the JDK was upgraded. */
#pragma once

#include <stdint.h>

enum flag_value { FLAG_UNKNOWN, FLAG_OFF, FLAG_ON };

/* `memory` is read with an address for the offset, as /proc/PID/mem is, and may hold anything. `library` is the address
 * of libjvm.so's ELF header. The flag must be a boolean one. */
enum flag_value flag_table_read(int memory, uint64_t library, const char *name);

/* The same for a flag whose value is a string. It is on if it has one. */
enum flag_value flag_table_read_string(int memory, uint64_t library, const char *name);
