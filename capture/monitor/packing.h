/* Turns a workspace's rounds into packs, one at a time and each in a process of its own. */
#pragma once

#include "capture/monitor/errand.h"
#include "capture/monitor/workspace.h"

/* Set the first four fields, and zero the rest. */
struct packing {
    struct workspace *workspace;
    struct mapped_files files;
    const struct kernel_image *kernel_image;
    bool is_to_send;
    struct errand errand;
};

enum packing_news { PACKING_NO_NEWS, PACKING_WRITTEN, PACKING_LOST };

static inline bool packing_is_busy(const struct packing *packing) {
    return packing->errand.pid;
}

/* Begins with the oldest round. Until that has ended, the copy of the agent's files must be left as it is. After a
 * failure the round is dropped. */
bool packing_start(struct packing *packing, struct error *error);

/* With any news, the round is dropped. The error is for PACKING_LOST. */
enum packing_news packing_collect(struct packing *packing, bool waits, struct error *error);

/* Packs all that are left, and waits for that. False, with the last error, if any was lost. */
bool packing_finish(struct packing *packing, struct error *error);
