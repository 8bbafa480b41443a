/* The names in the running kernel's own code. Unlike those of modules and BPF programs, they never change. */
#pragma once

#include "base/pool.h"
#include "format/symbols.h"

/* A zeroed struct has no names. */
struct kernel_image {
    struct symbols symbols;
    struct pool names;
};

/* From a file such as /proc/kallsyms. If that cannot be read, or hides its addresses, there are no names. */
void kernel_image_init(struct kernel_image *image, const char *kallsyms);
void kernel_image_deinit(struct kernel_image *image);

/* NULL for an address outside that code. */
const char *kernel_image_symbol(const struct kernel_image *image, uint64_t address);
