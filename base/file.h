/* Files and folders. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

/* A whole regular file, mapped read-only. A zeroed struct is an empty file. */
struct file_view {
    const uint8_t *data;
    size_t size;
};

bool file_view_init(struct file_view *view, const char *path, struct error *error);
/* The same for a file that is open. `name` is for the error. */
bool file_view_init_open(struct file_view *view, int fd, const char *name, struct error *error);
void file_view_deinit(struct file_view *view);

/* The bytes stay valid, but no longer count as resident memory until they are read again. */
void file_view_release_pages(const struct file_view *view);

/* Creates the folder and its missing parents. */
bool file_make_folders(const char *path, struct error *error);

/* Appends all that can be read from the descriptor. `name` is for the error. */
bool file_read_all(int fd, const char *name, struct buffer *out, struct error *error);

/* Replaces the buffer's contents with the file's. For files that cannot be mapped, such as those in /proc. */
bool file_read(const char *path, struct buffer *out, struct error *error);

bool file_write_all(int fd, const char *name, const void *data, size_t size, struct error *error);

/* Whether both paths exist and lead to the same file. */
bool file_is_same(const char *path, const char *other);
