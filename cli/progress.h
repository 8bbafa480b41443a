/* A progress line on a terminal, for work that takes over a second. */
#pragma once

#include <stdint.h>

/* A `total` of 0 is not known. The line goes away when `done` reaches it. */
void progress_show(const char *stage, uint64_t done, uint64_t total);

/* Call it before printing anything else. */
void progress_clear(void);
