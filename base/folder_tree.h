/* Works on a folder with all that is in it. Symbolic links are not followed. For the tool alone. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Returns once this one file, or this one folder's list of names, is on the disk. */
bool folder_tree_sync_one(const char *path, struct error *error);

/* The same for the folder that holds this name. */
bool folder_tree_sync_parent(const char *path, struct error *error);

/* The same for a file, or a folder with all its contents, and for its name. Call it on a copy before the original is
 * deleted, or a crash of the host may leave neither. */
bool folder_tree_sync(const char *path, struct error *error);

/* In bytes. A file with several hard links counts for its share. 0 if the path is not there. */
uint64_t folder_tree_size(const char *path);

/* Makes `copy`, a new folder in the same file system, with a hard link for each of the folder's files. */
bool folder_tree_link(const char *folder, const char *copy, struct error *error);
