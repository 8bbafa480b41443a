/* The folder of packs: which are ours, what they are called, which wait to be sent, and when they go. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

enum { ARCHIVE_ID_LENGTH = 8 };

/* Call deinit after a failure too. */
struct archive {
    char *folder;
    char *own_folder; /* in that; only we may enter it */
    char *unsent;     /* in that again, with an empty file for each pack that waits */
    char id[ARCHIVE_ID_LENGTH + 1];
    int lock;
};

/* Fails if another monitor uses the folder. Our child processes may use the struct, and do not share the lock. */
bool archive_init(struct archive *archive, const char *folder, struct error *error);
void archive_deinit(struct archive *archive);

/* Moves a file from within `own_folder` to its place, and returns once it is on the disk. `time` is when it begins, in
 * nanoseconds since 1970. */
bool archive_add(const struct archive *archive, const char *path, uint64_t time, const char *title, bool is_to_send,
                 struct error *error);

/* Deletes our packs that are older than `keep` nanoseconds, and then the oldest until the rest fit. Returns how many of
 * them had not been sent. */
size_t archive_prune(const struct archive *archive, uint64_t keep, uint64_t max_size);

/* Adds the names of the packs that wait to be sent, oldest first. */
void archive_list_unsent(const struct archive *archive, struct pool *names);

/* False if it was not waiting. */
bool archive_cross_off(const struct archive *archive, const char *name);
