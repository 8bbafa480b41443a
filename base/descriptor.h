/* Opens files in a process that may have closed its standard descriptors. */
#pragma once

#include <sys/types.h>

/* As open(2), but the descriptor is closed on exec, and is not 0, 1 or 2: a program that has closed those still reads
 * and prints there. */
int descriptor_open(const char *path, int flags, mode_t mode);
