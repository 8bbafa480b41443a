/* A round is tried once. One that cannot be packed must not hold up those after it. */
#include "capture/monitor/packing.h"

#include <signal.h>
#include <unistd.h>

#include "base/heap.h"

enum { LONGEST_SECONDS = 600 }; /* a library may lie on a mount that hangs */

static void pack_oldest(void *argument, struct errand_result *result) {
    const struct packing *packing = argument;
    alarm(LONGEST_SECONDS);
    heap_prefer_huge_pages();
    bool is_written = workspace_pack_oldest(packing->workspace, packing->files, packing->kernel_image,
                                            packing->is_to_send, &result->error);
    result->outcome = is_written ? PACKING_WRITTEN : PACKING_LOST;
}

bool packing_start(struct packing *packing, struct error *error) {
    if (errand_start(&packing->errand, pack_oldest, packing, SIGKILL, error))
        return true;
    workspace_drop_oldest(packing->workspace);
    return false;
}

enum packing_news packing_collect(struct packing *packing, bool waits, struct error *error) {
    struct errand_result result;
    if (!errand_collect(&packing->errand, waits, &result))
        return PACKING_NO_NEWS;
    workspace_drop_oldest(packing->workspace);
    if (result.outcome == PACKING_WRITTEN)
        return PACKING_WRITTEN;
    *error = result.error;
    return PACKING_LOST;
}

bool packing_finish(struct packing *packing, struct error *error) {
    bool has_all = packing_collect(packing, true, error) != PACKING_LOST;
    while (packing->workspace->rounds.count) {
        has_all &= packing_start(packing, error);
        has_all &= packing_collect(packing, true, error) != PACKING_LOST;
    }
    return has_all;
}
