/* perf is not told of the rounds. Its one stream is divided by the samples' times, so none is lost or counted twice. */
#include "capture/monitor/reel.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "capture/perf/roster.h"

static struct sampler idle_sampler(struct reel *reel) {
    return (struct sampler){.plan = reel->plan, .gate = &reel->gate, .held = &reel->held, .child = PERF_CHILD_NONE};
}

void reel_init(struct reel *reel, struct workspace *workspace, struct perf_plan plan) {
    *reel = (struct reel){.workspace = workspace, .plan = plan, .present.fd = -1, .earlier.fd = -1};
    reel->sampler = idle_sampler(reel);
}

static void close_file(struct reel_file *file) {
    cleanup_close(&file->fd);
    free(file->path);
    *file = (struct reel_file){.fd = -1};
}

void reel_deinit(struct reel *reel) {
    sampler_deinit(&reel->sampler);
    held_files_deinit(&reel->held);
    close_file(&reel->present);
    close_file(&reel->earlier);
}

static void end_round(struct workspace *workspace, uint64_t time) {
    struct round *last = workspace->rounds.count ? &workspace->rounds.items[workspace->rounds.count - 1] : NULL;
    if (last && last->period.until == UINT64_MAX)
        last->period.until = time;
}

bool reel_stop(struct reel *reel, struct error *error) {
    bool is_complete = true;
    if (reel->is_on && reel->plan.request)
        is_complete = sampler_stop(&reel->sampler, -1, error);
    end_round(reel->workspace, clock_kernel_now());
    sampler_deinit(&reel->sampler);
    reel->sampler = idle_sampler(reel);
    close_file(&reel->present);
    close_file(&reel->earlier);
    reel->is_on = false;
    return is_complete;
}

static bool start_perf(struct reel *reel, const struct reel_file *file, perf_plan_notify *notify, struct error *error) {
    struct perf_plan *plan = &reel->sampler.plan;
    if (!perf_plan_complete(plan, notify, error))
        return false;
    if (plan->writes_file)
        return error_set(error, "it has too many threads for perf to follow one by one; run as root");
    return sampler_start(&reel->sampler, file->fd, file->path, file->path, -1, error);
}

/* Sets the time from which the file gets the samples. */
static bool begin_file(struct reel *reel, const struct reel_file *file, perf_plan_notify *notify, uint64_t *time,
                       struct error *error) {
    if (file->fd < 0)
        return error_system(error, "cannot write to %s", file->path);
    if (reel->plan.request && reel->is_on)
        return spool_turn(&reel->sampler.spool, file->fd, file->path, time, error);
    AUTO(roster) struct roster roster = {0};
    bool has_begun = reel->plan.request ? start_perf(reel, file, notify, error)
                                        : roster_begin(&roster, file->fd, file->path, reel->plan.target, error);
    *time = clock_kernel_now();
    return has_begun;
}

bool reel_turn(struct reel *reel, perf_plan_notify *notify, struct error *error) {
    struct workspace *workspace = reel->workspace;
    workspace->last_number++;
    struct reel_file next = {.path = workspace_recording(workspace, workspace->last_number)};
    next.fd = open(next.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    uint64_t opened = clock_now(), time;
    if (!begin_file(reel, &next, notify, &time, error)) {
        reel_stop(reel, &(struct error){0});
        unlink(next.path);
        close_file(&next);
        return false;
    }
    close_file(&reel->earlier);
    reel->earlier = reel->present;
    reel->present = next;
    reel->is_on = true;
    end_round(workspace, time);
    vector_push(&workspace->rounds,
                (struct round){{time, UINT64_MAX}, clock_wall() - clock_kernel_now(), workspace->last_number, opened});
    return true;
}

bool reel_run(struct reel *reel, uint64_t deadline, int watched, struct error *error) {
    struct sampler *sampler = &reel->sampler;
    if (reel->is_on && reel->plan.request)
        sampler_flush(sampler);
    sampler_run(sampler, deadline, (const int[SAMPLER_WATCHED]){watched, -1, -1});
    if (!sampler->has_ended && !sampler->has_failed)
        return true;
    if (reel_stop(reel, error))
        return error_set(error, "perf has ended");
    return false;
}

void reel_settle(struct reel *reel, const struct round *round) {
    struct error ignored; /* the present file meets the same fault */
    if (round->number + 1 == reel->workspace->last_number)
        spool_end_earlier(&reel->sampler.spool, &ignored);
    held_files_release(&reel->held, round->opened);
}
