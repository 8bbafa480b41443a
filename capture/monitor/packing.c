/* A round that cannot be packed must not hold up those after it. But on a full disk all of them wait for the same. */
#include "capture/monitor/packing.h"

#include <signal.h>
#include <unistd.h>

#include "base/heap.h"

enum {
    LONGEST_SECONDS = 600, /* a library may lie on a mount that hangs */
    TRIES_IN_PLACE = 3,
};

void packing_init(struct packing *packing, struct workspace *workspace, struct workspace_packing how) {
    *packing =
        (struct packing){.workspace = workspace, .how = how, .backoff = {.shortest = SECOND, .longest = 16 * SECOND}};
}

static void pack(void *argument, struct errand_result *result) {
    const struct packing *packing = argument;
    alarm(LONGEST_SECONDS);
    heap_prefer_huge_pages();
    bool is_written = workspace_pack(packing->workspace, packing->index, &packing->how, &result->error);
    result->outcome = is_written ? PACKING_WRITTEN : PACKING_FAILED;
}

static bool start(struct packing *packing, size_t index, struct error *error) {
    packing->index = index;
    return errand_start(&packing->errand, pack, packing, SIGKILL, error);
}

bool packing_start(struct packing *packing, uint64_t now, struct error *error) {
    if (start(packing, 0, error))
        return true;
    backoff_fail(&packing->backoff, now, 0);
    return false;
}

static enum packing_news collect(struct packing *packing, bool waits, struct error *error) {
    struct errand_result result;
    if (!errand_collect(&packing->errand, waits, &result))
        return PACKING_NO_NEWS;
    if (result.outcome != PACKING_WRITTEN) {
        *error = result.error;
        return PACKING_FAILED;
    }
    workspace_drop(packing->workspace, packing->index);
    return PACKING_WRITTEN;
}

static void take_failure(struct packing *packing, const struct error *cause, uint64_t now) {
    backoff_fail(&packing->backoff, now, 0);
    if (cause->system_code == ENOSPC || cause->system_code == EDQUOT)
        return;
    uint64_t number = packing->workspace->rounds.items[0].number;
    packing->failures = number == packing->failed_number ? packing->failures + 1 : 1;
    packing->failed_number = number;
    struct error ignored; /* it then stays, and is tried again */
    if (packing->failures >= TRIES_IN_PLACE && workspace_set_aside_oldest(packing->workspace, &ignored))
        backoff_reset(&packing->backoff);
}

enum packing_news packing_collect(struct packing *packing, uint64_t now, struct error *error) {
    enum packing_news news = collect(packing, false, error);
    if (news == PACKING_WRITTEN)
        backoff_reset(&packing->backoff);
    if (news == PACKING_FAILED)
        take_failure(packing, error, now);
    return news;
}

void packing_cancel(struct packing *packing) {
    errand_deinit(&packing->errand);
}

bool packing_finish(struct packing *packing, struct error *error) {
    size_t failed_count = 0;
    while (failed_count < packing->workspace->rounds.count) {
        if (!start(packing, failed_count, error) || collect(packing, true, error) != PACKING_WRITTEN)
            failed_count++;
    }
    return !failed_count;
}
