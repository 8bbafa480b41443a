/* One JVM's folder within the archive's own. It holds the copy of the agent's files, a recording for each round that is
 * not yet packed, and all else that another process needs to pack them. */
#pragma once

#include "capture/monitor/archive.h"
#include "profile/profile.h"

struct round {
    struct period period; /* on perf's clock; `until` is UINT64_MAX while it lasts */
    uint64_t wall_clock_offset;
    uint64_t number; /* in the name of its recording */
    uint64_t opened; /* by clock_now: before the JVM's mapped files were listed for it */
};

/* A zeroed struct may be given to workspace_deinit. */
struct workspace {
    const struct archive *archive;
    char *folder;
    int lock;
    struct buffer notes;         /* terminated texts: the title, the preferred event, and the labels */
    VECTOR(struct round) rounds; /* oldest first */
    uint64_t named_until;        /* the copy of the agent's files names the code that ran before this time */
    uint64_t last_number;
};

/* Makes a new folder. The lock on it lasts until we and our children have let go of it. */
bool workspace_init(struct workspace *workspace, const struct archive *archive, struct error *error);

/* Takes over one that nobody has any more. False if there is none. */
bool workspace_init_abandoned(struct workspace *workspace, const struct archive *archive);

/* Leaves the folder. */
void workspace_deinit(struct workspace *workspace);
void workspace_remove(const struct workspace *workspace);

/* Stores `notes`, `rounds` and `named_until`. */
bool workspace_save(const struct workspace *workspace, struct error *error);

/* The path of a round's recording, which the caller frees. */
char *workspace_recording(const struct workspace *workspace, uint64_t number);

/* Writes the oldest round into the archive. `kernel_image` may be NULL. */
bool workspace_pack_oldest(const struct workspace *workspace, struct mapped_files files,
                           const struct kernel_image *kernel_image, bool is_to_send, struct error *error);
void workspace_drop_oldest(struct workspace *workspace);
