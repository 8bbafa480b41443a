/* Names addresses in the kernel, from the kallsyms of the kernel that was recorded. */
#pragma once

#include "format/kernel_image.h"
#include "profile/symbols/images.h"

#define KERNEL_IMAGE_NAME "[kernel.kallsyms]" /* as perf calls it */

struct kernel {
    struct store *store;
    const char *kallsyms;             /* the user's choice, or NULL */
    const struct kernel_image *image; /* may be set, if the recording is of this boot */
    struct build_id build_id;
    bool is_running;      /* the recorded kernel is this machine's, though perhaps from an earlier boot */
    char anchor_name[32]; /* a symbol whose address was recorded */
    uint64_t anchor;
    bool is_loaded;
    uint64_t shift, shifted_end; /* after another boot, the main image lies elsewhere, and modules cannot be named */
    struct buffer text;
    struct symbols symbols;
};

/* Of this machine's kernel. */
struct build_id kernel_running_build_id(void);

/* `release` is the recording's uname -r, or "". */
void kernel_init(struct kernel *kernel, struct store *store, const char *kallsyms, struct build_id id,
                 const char *release);
void kernel_deinit(struct kernel *kernel);
void kernel_add_mapping(struct kernel *kernel, const struct perf_mapping *mapping);

/* Reads the symbols if that has not been done. NULL if the address has no name. */
const char *kernel_symbol(struct kernel *kernel, uint64_t address);
