/* The names that "perf-jvm record" saved when it finished a recording. With them, no other file is needed. */
#pragma once

#include "base/file.h"
#include "format/names_file.h"
#include "format/symbols.h"
#include "profile/store.h"

/* A zeroed struct has no names. */
struct saved_names {
    char *path;
    struct file_view file;
    struct pool keys;
    VECTOR(struct symbols) tables; /* by the key's number */
    VECTOR(struct cursor) facts;
    struct map blocks; /* to struct names_block, by number */
};

/* `image_path` is that of the stand-ins' mapping in the recording. The file is looked for under `places`, each of
 * which may be NULL, and then where it was written. What goes wrong becomes a warning. */
void saved_names_load(struct saved_names *saved, struct store *store, const char *image_path,
                      const char *const places[2]);

/* The same for bytes in memory, which it borrows. */
void saved_names_read(struct saved_names *saved, struct store *store, const char *path, struct cursor bytes);
void saved_names_deinit(struct saved_names *saved);

/* NULL if none was saved. */
const struct symbols *saved_names_table(struct saved_names *saved, struct names_key key);

/* Its value, or NULL. */
const char *saved_names_fact(const struct saved_names *saved, const char *name);

/* The interpreted frame that the address stands for. False if that was not saved. */
bool saved_names_stand_in(const struct saved_names *saved, struct store *store, uint64_t address, struct frame *frame);
