/* The followers of a monitor that was killed may outlive it for a while, so it looks again now and then. */
#include "capture/monitor/rescue.h"

#include <signal.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "capture/monitor/packing.h"

#define LOOK_INTERVAL (10 * SECOND)

struct rescuing {
    const struct monitor_options *options;
    struct workspace *workspace;
};

/* The outcome is whether the folder has gone. */
static void pack_and_remove(void *argument, struct errand_result *result) {
    const struct rescuing *rescuing = argument;
    struct workspace *workspace = rescuing->workspace;
    struct packing packing = {.workspace = workspace, .is_to_send = rescuing->options->endpoint};
    bool had_rounds = workspace->rounds.count;
    struct error error;
    if (!packing_finish(&packing, &error))
        rescuing->options->notify("warning: some of an unfinished recording is lost: %s", error.text);
    else if (had_rounds)
        rescuing->options->notify("packed the unfinished recording of %s", buffer_text(&workspace->notes));
    workspace_remove(workspace);
    result->outcome = access(workspace->folder, F_OK) != 0;
}

static void step(struct rescue *rescue, bool waits) {
    struct errand_result result;
    if (errand_collect(&rescue->errand, waits, &result) && result.outcome == true)
        rescue_look_soon(rescue);
    if (rescue->errand.pid || clock_now() < rescue->next_look)
        return;
    rescue->next_look = clock_now() + LOOK_INTERVAL;
    AUTO(workspace) struct workspace workspace;
    struct error ignored; /* it is found again */
    if (workspace_init_abandoned(&workspace, rescue->archive))
        errand_start(&rescue->errand, pack_and_remove, &(struct rescuing){rescue->options, &workspace}, SIGKILL,
                     &ignored);
}

void rescue_step(struct rescue *rescue) {
    step(rescue, false);
}

void rescue_finish(struct rescue *rescue) {
    do
        step(rescue, true);
    while (rescue->errand.pid);
}
