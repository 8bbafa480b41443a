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

/* Adds the paths of the workspaces that nobody has any more, oldest first. */
void workspace_list_abandoned(const struct archive *archive, struct pool *folders);

/* Takes over one of those. False if it has gone, is somebody's, or cannot be read now. */
bool workspace_init_abandoned(struct workspace *workspace, const struct archive *archive, const char *folder);

/* Leaves the folder. */
void workspace_deinit(struct workspace *workspace);
void workspace_remove(const struct workspace *workspace);

/* Stores `notes`, `rounds` and `named_until`. */
bool workspace_save(const struct workspace *workspace, struct error *error);

/* The path of a round's recording, which the caller frees. */
char *workspace_recording(const struct workspace *workspace, uint64_t number);

struct workspace_packing {
    struct mapped_files files;
    const struct kernel_image *kernel_image; /* may be NULL */
    bool is_to_send;
};

/* Writes the round with this index into the archive, and returns once the pack is on the disk. */
bool workspace_pack(const struct workspace *workspace, size_t index, const struct workspace_packing *how,
                    struct error *error);

/* Deletes the round with this index. */
void workspace_drop(struct workspace *workspace, size_t index);

/* Moves the oldest round to a new workspace, which is left abandoned. */
bool workspace_set_aside_oldest(struct workspace *workspace, struct error *error);

struct workspace_limits {
    uint64_t keep, max_size; /* as for packs */
    uint64_t size;           /* of all workspaces together; it shrinks by what is deleted */
};

/* Deletes the oldest rounds while they are past a limit, and more than `spared` are left. Returns their number. */
size_t workspace_expire(struct workspace *workspace, size_t spared, struct workspace_limits *limits);
