/* Files and folders. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* A whole regular file, mapped read-only. A zeroed struct is an empty file. */
struct file_view {
    const uint8_t *data;
    size_t size;
};

bool file_view_init(struct file_view *view, const char *path, struct error *error);
void file_view_deinit(struct file_view *view);

/* Creates the folder and its missing parents. */
bool file_make_folders(const char *path, struct error *error);
