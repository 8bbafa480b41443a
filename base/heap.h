/* Tunes the C library's heap. For the tool alone. */
#pragma once

/* For a short job that looks things up all over its memory: asks for huge pages for the next 32 MB. It does nothing
 * where the system has none to give. */
void heap_prefer_huge_pages(void);
