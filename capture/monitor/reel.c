/* perf is not told of the rounds. Its one stream is divided by the samples' times, so none is lost or counted twice. */
#include "capture/monitor/reel.h"

#include <fcntl.h>

#include "base/cleanup.h"

void reel_init(struct reel *reel, struct workspace *workspace, struct cpu_sampling *cpu, struct perf_plan plan) {
    *reel = (struct reel){.workspace = workspace,
                          .cpu = cpu,
                          .plan = plan,
                          .restart = {.shortest = SECOND / 2, .longest = 60 * SECOND},
                          .present.fd = -1,
                          .earlier.fd = -1};
}

static void close_file(struct reel_file *file) {
    cleanup_close(&file->fd);
    free(file->path);
    *file = (struct reel_file){.fd = -1};
}

void reel_deinit(struct reel *reel) {
    close_file(&reel->present);
    close_file(&reel->earlier);
}

static void end_round(struct workspace *workspace, uint64_t time) {
    struct round *last = workspace->rounds.count ? &workspace->rounds.items[workspace->rounds.count - 1] : NULL;
    if (last && last->period.until == UINT64_MAX)
        last->period.until = time;
}

static bool stop_sampling(struct reel *reel, struct error *error) {
    bool is_complete = cpu_sampling_stop(reel->cpu, -1, error);
    close_file(&reel->present);
    close_file(&reel->earlier);
    return is_complete;
}

bool reel_stop(struct reel *reel, struct error *error) {
    bool is_complete = stop_sampling(reel, error);
    end_round(reel->workspace, clock_kernel_now());
    return is_complete;
}

/* The agent's own samples go on meanwhile. For their sake the last round lasts until the next one begins. */
static bool stop_after_failure(struct reel *reel, struct error *error) {
    uint64_t now = clock_now();
    backoff_fail(&reel->restart, now, reel->cpu->is_on ? now - reel->start_time : 0);
    return event_list_needs_agent(reel->cpu->events) ? stop_sampling(reel, error) : reel_stop(reel, error);
}

__attribute__((format(printf, 1, 2))) static void say_nothing(UNUSED const char *format, ...) {
}

/* Sets the time from which the file gets the samples. */
static bool begin_file(struct reel *reel, const struct reel_file *file, uint64_t *time, struct error *error) {
    if (file->fd < 0)
        return error_system(error, "cannot write to %s", file->path);
    struct cpu_output output = {file->fd, file->path, file->path};
    if (cpu_sampling_has_fallen_back(reel->cpu))
        stop_sampling(reel, &(struct error){0});
    if (reel->cpu->is_on)
        return cpu_sampling_rotate(reel->cpu, output, time, error);
    bool has_started = cpu_sampling_start(reel->cpu, reel->plan, output, -1, error);
    reel->cpu->notify = say_nothing; /* each later start would say the same */
    reel->start_time = clock_now();
    *time = clock_kernel_now();
    return has_started;
}

bool reel_turn(struct reel *reel, struct error *error) {
    struct workspace *workspace = reel->workspace;
    workspace->last_number++;
    struct reel_file next = {.path = workspace_recording(workspace, workspace->last_number)};
    next.fd = open(next.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    uint64_t opened = clock_now(), time;
    if (!begin_file(reel, &next, &time, error)) {
        stop_after_failure(reel, &(struct error){0});
        unlink(next.path);
        close_file(&next);
        return false;
    }
    close_file(&reel->earlier);
    reel->earlier = reel->present;
    reel->present = next;
    end_round(workspace, time);
    vector_push(&workspace->rounds,
                (struct round){{time, UINT64_MAX}, clock_wall() - clock_kernel_now(), workspace->last_number, opened});
    return true;
}

bool reel_run(struct reel *reel, uint64_t deadline, int watched, struct error *error) {
    cpu_sampling_flush(reel->cpu);
    cpu_sampling_poll(reel->cpu, deadline, (const int[SAMPLER_WATCHED]){watched, -1, -1});
    if (!cpu_sampling_has_ended(reel->cpu))
        return true;
    if (stop_after_failure(reel, error))
        return error_set(error, "perf has ended");
    return false;
}

void reel_settle(struct reel *reel, const struct round *round) {
    if (round->number + 1 == reel->workspace->last_number)
        cpu_sampling_close_earlier(reel->cpu);
    held_files_release(&reel->cpu->held, round->opened);
}
