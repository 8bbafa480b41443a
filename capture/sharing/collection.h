/* Keeps a copy of a running agent's folder beside a recording. The files are held open from the start, so that this
 * works after they were deleted, as with a container that is removed at exit. */
#pragma once

#include "capture/sharing/lodging.h"
#include "capture/sharing/mirror.h"

/* The members are private. */
struct collection {
    const struct lodging *lodging;
    struct mirror dump, sidecar;
    char *target; /* the copy's folder, once it has been set up */
    int folder;   /* the same, open */
    bool is_in_place;
    struct timespec counts_time; /* of the counts that were copied last */
    struct thread_ids *thread_ids;
    struct buffer unwritten_ids;
    int ids_file;
    off_t ids_size;
    uint64_t scanned, last_tick; /* the offset in the copy up to which ticks have been looked for, and the last time */
};

/* Borrows the lodging. Call deinit after a failure too. */
bool collection_init(struct collection *collection, const struct lodging *lodging, struct error *error);
void collection_deinit(struct collection *collection);

/* Brings the copy, a folder in `parent`, up to date. The first call replaces any copy that was there, and fixes the
 * place. After a failure it may be called again. */
bool collection_update(struct collection *collection, const char *parent, struct error *error);

enum collection_news { COLLECTION_FAILED, COLLECTION_AS_BEFORE, COLLECTION_RENEWED };

/* The same, for an agent that may have renewed its files. If it has, later updates append the new ones to the copy. */
enum collection_news collection_follow(struct collection *collection, const char *parent, struct error *error);

/* The next update replaces the copy with one of the agent's present files alone, and of what live objects need. */
void collection_forget_earlier_files(struct collection *collection);

/* Until when the copy accounts for the threads' time, by the agent's clock; 0 if it never has. */
uint64_t collection_last_tick(struct collection *collection);

/* Of the agent's present dump and sidecar, at the last update. */
uint64_t collection_size(const struct collection *collection);

/* Whether that place has turned out to be the agent's own folder, so that there is no copy. */
bool collection_is_in_place(const struct collection *collection);

/* Removes the copy. One that has fallen behind would give new code the names of old, and hide the originals. */
void collection_discard(const struct collection *collection);
