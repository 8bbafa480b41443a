/* The followers of a monitor that was killed may outlive it for a while, so it looks again now and then. */
#include "capture/monitor/rescue.h"

#include <signal.h>

#include "base/cleanup.h"
#include "base/folder_tree.h"
#include "capture/monitor/packing.h"
#include "capture/monitor/signals.h"

#define LOOK_INTERVAL (10 * SECOND)
#define LONGEST_PAUSE (600 * SECOND)
#define LONGEST_FINISH (30 * SECOND)

/* The outcomes of a pass. Its number is how many rounds it has given up. */
enum { ALL_PACKED, SOME_LEFT };

void rescue_init(struct rescue *rescue, const struct monitor_options *options, const struct archive *archive) {
    *rescue = (struct rescue){
        .options = options, .archive = archive, .backoff = {.shortest = LOOK_INTERVAL, .longest = LONGEST_PAUSE}};
}

static void pack_workspace(const struct rescue *rescue, const char *folder, struct errand_result *result) {
    AUTO(workspace) struct workspace workspace;
    if (!workspace_init_abandoned(&workspace, rescue->archive, folder))
        return;
    bool had_rounds = workspace.rounds.count;
    struct packing packing;
    packing_init(&packing, &workspace, (struct workspace_packing){.is_to_send = rescue->options->endpoint});
    if (!packing_finish(&packing, &result->error)) {
        result->outcome = SOME_LEFT;
        return;
    }
    if (had_rounds)
        rescue->options->notify("packed the unfinished recording of %s", buffer_text(&workspace.notes));
    workspace_remove(&workspace);
}

static size_t apply_limits(const struct rescue *rescue, const char *folder, struct workspace_limits *limits) {
    AUTO(workspace) struct workspace workspace;
    if (!workspace_init_abandoned(&workspace, rescue->archive, folder))
        return 0;
    size_t count = workspace_expire(&workspace, 0, limits);
    if (!workspace.rounds.count)
        workspace_remove(&workspace);
    return count;
}

/* The newest is packed first, as the others may have failed before, and the oldest is given up first. */
static void make_pass(void *argument, struct errand_result *result) {
    const struct rescue *rescue = argument;
    AUTO(pool) struct pool folders = {0};
    workspace_list_abandoned(rescue->archive, &folders);
    uint32_t count = (uint32_t)folders.entries.count;
    for (uint32_t left = count; left; left--)
        pack_workspace(rescue, pool_text(&folders, left - 1), result);
    struct workspace_limits limits = {rescue->options->keep, rescue->options->max_size,
                                      folder_tree_size(rescue->archive->own_folder)};
    for (uint32_t i = 0; i < count; i++)
        result->number += apply_limits(rescue, pool_text(&folders, i), &limits);
}

static void take_result(struct rescue *rescue, const struct errand_result *result, uint64_t now) {
    if (result->outcome == ALL_PACKED) {
        backoff_reset(&rescue->backoff);
        rescue->has_told_of_loss = false;
        return;
    }
    if (!rescue->backoff.pause)
        rescue->options->notify("warning: an unfinished recording cannot be packed yet: %s; it waits in %s",
                                result->error.text, rescue->archive->own_folder);
    if (result->number && !rescue->has_told_of_loss)
        rescue->options->notify("warning: --keep or --max-size is deleting periods that could not be packed");
    rescue->has_told_of_loss |= result->number != 0;
    backoff_fail(&rescue->backoff, now, 0);
    if (rescue->next_look)
        rescue->next_look = rescue->backoff.next_try;
}

static void collect(struct rescue *rescue, uint64_t now) {
    struct errand_result result;
    if (errand_collect(&rescue->errand, false, &result))
        take_result(rescue, &result, now);
}

static void look(struct rescue *rescue, uint64_t now) {
    rescue->next_look = now + LOOK_INTERVAL;
    AUTO(pool) struct pool folders = {0};
    workspace_list_abandoned(rescue->archive, &folders);
    struct error ignored; /* they are found again */
    if (folders.entries.count)
        errand_start(&rescue->errand, make_pass, rescue, SIGKILL, &ignored);
}

void rescue_step(struct rescue *rescue, uint64_t now) {
    collect(rescue, now);
    if (!rescue->errand.pid && now >= rescue->next_look)
        look(rescue, now);
}

static void await_pass(struct rescue *rescue, int signals, uint64_t deadline) {
    collect(rescue, clock_now());
    while (rescue->errand.pid && clock_now() < deadline) {
        signals_await(signals, deadline);
        collect(rescue, clock_now());
    }
}

void rescue_finish(struct rescue *rescue, int signals) {
    uint64_t deadline = clock_now() + LONGEST_FINISH;
    await_pass(rescue, signals, deadline);
    if (!rescue->errand.pid)
        look(rescue, clock_now());
    await_pass(rescue, signals, deadline);
    bool is_unfinished = rescue->errand.pid || rescue->backoff.pause;
    errand_deinit(&rescue->errand);
    if (is_unfinished)
        rescue->options->notify("some periods have not been packed; the next monitor with this --dir tries again");
}
