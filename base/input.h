/* A file that a user has named as an input, and that is read more than once. For the tool alone. */
#pragma once

#include "base/file.h"

/* A `total` of 0 is not known. */
typedef void input_progress(const char *stage, uint64_t done, uint64_t total);

/* A zeroed struct may be given to input_deinit. */
struct input {
    char *name; /* its path, or "standard input" */
    struct file_view view;
    bool is_stream; /* it cannot be opened again */
};

/* "-" is standard input. `progress` may be NULL. Call deinit after a failure too. */
bool input_init(struct input *input, const char *path, input_progress *progress, struct error *error);
void input_deinit(struct input *input);

bool input_is_folder(const char *path);
