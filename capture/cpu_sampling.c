/* The back ends are tried in the order of their table. The last takes no samples, and only lists the JVMs. */
#include "capture/cpu_sampling.h"

#include <poll.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/process.h"

enum start_result {
    START_DONE,
    START_FAILED,      /* which may be the fault of the user's flags */
    START_UNAVAILABLE, /* it does not work on this machine, whatever the flags */
};

struct cpu_backend {
    bool (*check)(const struct cpu_sampling *sampling, pid_t pid, struct error *error);
    enum start_result (*start)(struct cpu_sampling *sampling, struct perf_plan plan, struct cpu_output output,
                               int interrupts, struct error *error);
    int (*poll)(struct cpu_sampling *sampling, uint64_t deadline, const int watched[SAMPLER_WATCHED]);
    void (*flush)(struct cpu_sampling *sampling);
    bool (*rotate)(struct cpu_sampling *sampling, struct cpu_output output, uint64_t *time, struct error *error);
    bool (*stop)(struct cpu_sampling *sampling, int interrupts, struct error *error);
};

/* --- perf */

static void reset_sampler(struct cpu_sampling *sampling) {
    sampler_deinit(&sampling->sampler);
    sampling->sampler = (struct sampler){.gate = &sampling->gate, .held = &sampling->held, .child = PERF_CHILD_NONE};
}

static bool check_perf(const struct cpu_sampling *sampling, pid_t pid, struct error *error) {
    return perf_plan_check_machine(sampling->request, pid, error);
}

static bool perf_prints_version(void) {
    AUTO(buffer) struct buffer output = {0};
    int exit_code;
    bool has_run =
        process_capture((const char *[]){"perf", "--version", NULL}, &output, &exit_code, &(struct error){0});
    return has_run && !exit_code;
}

/* A perf that ends at once, though the user gave it nothing to refuse, is of no use here. Ubuntu's script does that
 * when it has no perf for the running kernel. */
static bool is_perf_useless(const struct sampler *sampler) {
    const struct perf_request *request = sampler->plan.request;
    bool has_users_flags = request->events || request->arguments.count || request->rate;
    bool has_sent_nothing = sampler->has_ended && !sampler->plan.writes_file && !spool_has_header(&sampler->spool);
    return has_sent_nothing && (!has_users_flags || !perf_prints_version());
}

static bool complete_plan(struct perf_plan *plan, perf_plan_notify *notify, struct error *error) {
    if (!perf_plan_complete(plan, notify, error))
        return false;
    if (plan->stays_as_is && plan->is_gated)
        return error_set(error, "start= and stop= do not work with a hardware trace or --kcore; give them to the "
                                "agent with control=, and run perf yourself");
    if (plan->writes_file && plan->is_endless)
        return error_set(error, "it has too many threads for perf to follow one by one; run as root");
    return true;
}

static enum start_result start_perf(struct cpu_sampling *sampling, struct perf_plan plan, struct cpu_output output,
                                    int interrupts, struct error *error) {
    struct sampler *sampler = &sampling->sampler;
    sampler->plan = plan;
    sampler->plan.request = sampling->request;
    if (!complete_plan(&sampler->plan, sampling->notify, error))
        return START_FAILED;
    if (sampler_start(sampler, output.fd, output.path, output.name, interrupts, error))
        return START_DONE;
    return is_perf_useless(sampler) ? START_UNAVAILABLE : START_FAILED;
}

static int poll_perf(struct cpu_sampling *sampling, uint64_t deadline, const int watched[SAMPLER_WATCHED]) {
    return sampler_run(&sampling->sampler, deadline, watched);
}

static void flush_perf(struct cpu_sampling *sampling) {
    sampler_flush(&sampling->sampler);
}

static bool rotate_perf(struct cpu_sampling *sampling, struct cpu_output output, uint64_t *time, struct error *error) {
    return spool_turn(&sampling->sampler.spool, output.fd, output.name, time, error);
}

static bool stop_perf(struct cpu_sampling *sampling, int interrupts, struct error *error) {
    return sampler_stop(&sampling->sampler, interrupts, error);
}

/* --- No CPU samples, for a recording of the agent's events alone */

static bool check_roster(const struct cpu_sampling *sampling, UNUSED pid_t pid, struct error *error) {
    if (event_list_needs_agent(sampling->events))
        return true;
    return error_set(error, "%.900s; without perf, \"-e wall\" still shows where each thread's time goes",
                     sampling->why_no_perf.text);
}

static enum start_result start_roster(struct cpu_sampling *sampling, struct perf_plan plan, struct cpu_output output,
                                      UNUSED int interrupts, struct error *error) {
    roster_deinit(&sampling->roster);
    return roster_begin(&sampling->roster, output.fd, output.name, plan.target, error) ? START_DONE : START_FAILED;
}

static int only_wait(UNUSED struct cpu_sampling *sampling, uint64_t deadline, const int watched[SAMPLER_WATCHED]) {
    struct pollfd entries[SAMPLER_WATCHED];
    for (size_t i = 0; i < SAMPLER_WATCHED; i++)
        entries[i] = (struct pollfd){watched[i], POLLIN, 0};
    struct timespec timeout = clock_timespec(clock_left(deadline));
    ppoll(entries, SAMPLER_WATCHED, &timeout, NULL);
    for (size_t i = 0; i < SAMPLER_WATCHED; i++)
        if (entries[i].revents)
            return watched[i];
    return -1;
}

static void flush_roster(struct cpu_sampling *sampling) {
    roster_update(&sampling->roster);
}

static bool rotate_roster(struct cpu_sampling *sampling, struct cpu_output output, uint64_t *time,
                          struct error *error) {
    struct perf_plan plan = {.target = sampling->roster.pid};
    enum start_result result = start_roster(sampling, plan, output, -1, error);
    *time = clock_kernel_now();
    return result == START_DONE;
}

static bool stop_roster(struct cpu_sampling *sampling, UNUSED int interrupts, struct error *error) {
    return roster_end(&sampling->roster, error);
}

/* --- The choice */

enum { BACKEND_PERF, BACKEND_ROSTER, BACKEND_COUNT };

static const struct cpu_backend backends[BACKEND_COUNT] = {
    [BACKEND_PERF] = {check_perf, start_perf, poll_perf, flush_perf, rotate_perf, stop_perf},
    [BACKEND_ROSTER] = {check_roster, start_roster, only_wait, flush_roster, rotate_roster, stop_roster},
};

void cpu_sampling_init(struct cpu_sampling *sampling, const struct event_list *events,
                       const struct perf_request *request, perf_plan_notify *notify) {
    *sampling = (struct cpu_sampling){.events = events,
                                      .request = request,
                                      .notify = notify,
                                      .preferred = backends,
                                      .backend = backends,
                                      .sampler.child = PERF_CHILD_NONE};
    reset_sampler(sampling);
}

void cpu_sampling_deinit(struct cpu_sampling *sampling) {
    sampler_deinit(&sampling->sampler);
    roster_deinit(&sampling->roster);
    held_files_deinit(&sampling->held);
    gate_deinit(&sampling->gate);
}

bool cpu_sampling_uses_perf(const struct cpu_sampling *sampling) {
    return sampling->backend == &backends[BACKEND_PERF];
}

/* Moves to the next back end that can record the process. The error says why the present one cannot. */
static bool fall_back(struct cpu_sampling *sampling, pid_t pid, struct error *error) {
    if (cpu_sampling_uses_perf(sampling))
        sampling->why_no_perf = *error;
    for (const struct cpu_backend *next = sampling->backend + 1; next < backends + BACKEND_COUNT; next++) {
        if (next->check(sampling, pid, error)) {
            sampling->backend = next;
            return true;
        }
    }
    return false;
}

bool cpu_sampling_choose(struct cpu_sampling *sampling, pid_t pid, struct error *error) {
    sampling->backend = backends;
    if (!sampling->backend->check(sampling, pid, error) && !fall_back(sampling, pid, error))
        return false;
    sampling->preferred = sampling->backend;
    return true;
}

/* A back end that has failed may have written a part of its header. */
static bool empty_file(struct cpu_output output, struct error *error) {
    if (ftruncate(output.fd, 0) || lseek(output.fd, 0, SEEK_SET))
        return error_system(error, "cannot write to %s", output.name);
    return true;
}

bool cpu_sampling_start(struct cpu_sampling *sampling, struct perf_plan plan, struct cpu_output output, int interrupts,
                        struct error *error) {
    reset_sampler(sampling);
    sampling->backend = sampling->preferred;
    enum start_result result;
    while ((result = sampling->backend->start(sampling, plan, output, interrupts, error)) != START_DONE) {
        reset_sampler(sampling);
        if (result == START_FAILED && !sampling->tolerates_failure)
            return false;
        if (!fall_back(sampling, plan.target, error) || !empty_file(output, error))
            return false;
    }
    sampling->is_on = true;
    return true;
}

int cpu_sampling_poll(struct cpu_sampling *sampling, uint64_t deadline, const int watched[SAMPLER_WATCHED]) {
    if (!sampling->is_on)
        return only_wait(sampling, deadline, watched);
    return sampling->backend->poll(sampling, deadline, watched);
}

void cpu_sampling_flush(struct cpu_sampling *sampling) {
    if (sampling->is_on)
        sampling->backend->flush(sampling);
}

bool cpu_sampling_has_ended(const struct cpu_sampling *sampling) {
    return sampling->is_on && (sampling->sampler.has_ended || sampling->sampler.has_failed);
}

bool cpu_sampling_rotate(struct cpu_sampling *sampling, struct cpu_output output, uint64_t *time, struct error *error) {
    return sampling->backend->rotate(sampling, output, time, error);
}

void cpu_sampling_close_earlier(struct cpu_sampling *sampling) {
    struct error ignored; /* the present file meets the same fault */
    if (sampling->is_on)
        spool_end_earlier(&sampling->sampler.spool, &ignored);
}

bool cpu_sampling_stop(struct cpu_sampling *sampling, int interrupts, struct error *error) {
    if (!sampling->is_on)
        return true;
    sampling->is_on = false;
    return sampling->backend->stop(sampling, interrupts, error);
}
