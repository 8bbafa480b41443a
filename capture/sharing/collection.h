/* Keeps a copy of a running agent's folder beside a recording. The files are held open from the start, so that this
 * works after they were deleted, as with a container that is removed at exit. */
#pragma once

#include "capture/sharing/dump_copy.h"
#include "capture/sharing/lodging.h"

/* The members are private. */
struct collection {
    const struct lodging *lodging;
    struct dump_copy records;
    bool is_filling;       /* the agent has renewed its files, and is writing what is alive to them */
    uint64_t renewal_time; /* by perf's clock, from when the present files are enough; 0 if they were the first, or are
                              not yet */
    bool has_earlier_files;
    char *target; /* the copy's folder, once it has been set up */
    int folder;   /* the same, open */
    bool is_in_place;
    bool is_placed;              /* the copies of the dump and the sidecar are in that folder */
    struct timespec counts_time; /* of the counts that were copied last */
    struct thread_ids *thread_ids;
    struct buffer unwritten_ids;
    int ids_file;
    off_t ids_size;
    uint64_t scanned, last_tick; /* the offset in the copy up to which ticks have been looked for, and the last time */
};

/* Borrows the lodging. Call deinit after a failure too. */
bool collection_init(struct collection *collection, const struct lodging *lodging, unsigned seat, struct error *error);
void collection_deinit(struct collection *collection);

/* Brings the copy, a folder in `parent`, up to date. The first call replaces any copy that was there, and fixes the
 * place. After a failure it may be called again. */
bool collection_update(struct collection *collection, const char *parent, struct error *error);

/* Copies only if the agent has written much, so that it can trim its files. Before the first update, the copy has no
 * name, and lies in `scratch_folder`. True if there was much. */
bool collection_drain(struct collection *collection, const char *scratch_folder);

/* When the last renewal was complete, by perf's clock; 0 if there has been none, or one is under way. */
static inline uint64_t collection_renewal_time(const struct collection *collection) {
    return collection->renewal_time;
}

/* Whether the copy holds more than the agent's present files. */
static inline bool collection_has_earlier_files(const struct collection *collection) {
    return collection->has_earlier_files;
}

/* Once a renewal is complete: replaces the copy with one of the present files alone, and of what live objects need.
 * After a failure, as on a full disk, the copy is still valid, and still has earlier files. */
void collection_forget_earlier_files(struct collection *collection);

static inline const struct dump_copy *collection_records(const struct collection *collection) {
    return &collection->records;
}

/* Until when the copy accounts for the threads' time, by the agent's clock; 0 if it never has. */
uint64_t collection_last_tick(struct collection *collection);

/* Of the agent's present dump and sidecar, at the last update. */
uint64_t collection_size(const struct collection *collection);

/* Whether that place has turned out to be the agent's own folder, so that there is no copy. */
bool collection_is_in_place(const struct collection *collection);

/* After an update: returns once the copy is on the disk, so that the originals may be removed. */
bool collection_sync(const struct collection *collection, struct error *error);

/* For a copy that could not be completed. It would give new code the names of old, and hide the originals. So it is
 * removed, or if those are trimmed, marked as ending early. */
void collection_abandon(struct collection *collection);
