/* Touching a mapped file past its end raises SIGBUS, and any owner of an input can cut it short at any time. */
#pragma once

/* From now on that ends the tool as any failure does: with a message, exit code 1, and no unfinished result. */
void truncation_watch(void);
