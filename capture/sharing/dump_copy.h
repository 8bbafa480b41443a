/* Copies an agent's dump and sidecar while it writes, trims and renews them. The copy holds each renewed pair after the
 * one before, which read as one. It names no code for a time of which it has missed records. */
#pragma once

#include "capture/sharing/mirror.h"
#include "format/sidecar.h"

/* The JVM's user could fill our disk with a file that is one large hole. The agent stops at 2 GB by default. */
#define DUMP_COPY_LARGEST_FILE (UINT64_C(32) << 30)

/* The caller gives both mirrors their copies, and may move those. The other members are private. */
struct dump_copy {
    struct mirror dump, sidecar;
    unsigned seat;
    int64_t clock_offset;
    struct sidecar_state state;           /* the original's, at the last update */
    struct sidecar_header written_header; /* of the sidecar's copy */
    uint64_t complete_until;              /* by the agent's clock; 0 if the copy has never been complete */
    bool is_behind;                       /* the present originals have lost records that it lacks */
    uint64_t gap_start;                   /* of the time whose records it has missed, or 0 */
    uint64_t gap_record;                  /* its offset in the sidecar's copy, once newer files follow it */
};

/* Takes over the originals, which may be -1. */
void dump_copy_init(struct dump_copy *copy, int dump, int sidecar, unsigned seat);
void dump_copy_deinit(struct dump_copy *copy);

/* Those that return false set errno, and may be called again. */

/* Copies what is new, and lets the agent trim it. To fall behind is no failure. */
bool dump_copy_update(struct dump_copy *copy);

/* How many bytes an update would add. */
uint64_t dump_copy_backlog(const struct dump_copy *copy);

/* Whether the originals have lost their names, as they do in a renewal. */
bool dump_copy_may_be_renewed(const struct dump_copy *copy);

/* After a last update, goes on with renewed originals. It takes them over if it succeeds. */
bool dump_copy_follow(struct dump_copy *copy, int dump, int sidecar);

/* Once an update has copied those in full: ends any gap. */
bool dump_copy_end_gap(struct dump_copy *copy);

/* For a copy that is left unfinished: readers are to name no code after its last update. */
void dump_copy_abandon(struct dump_copy *copy);

/* Whether only renewed files can bring it up to date. */
static inline bool dump_copy_is_behind(const struct dump_copy *copy) {
    return copy->is_behind;
}

/* The errno with which the agent last failed to write, or 0 if it writes. */
int dump_copy_write_error(const struct dump_copy *copy);

/* Whether the originals lack records, so that they are no substitute for the copy. */
bool dump_copy_has_trimmed_originals(const struct dump_copy *copy);
