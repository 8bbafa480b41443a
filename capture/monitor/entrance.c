/* The states that are waited for here can be seen from outside, at no cost to the JVM. After any other failure it is
 * the supervisor that tries again. */
#include "capture/monitor/entrance.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "capture/jvm/identity.h"
#include "capture/jvm/listener.h"
#include "capture/monitor/signals.h"
#include "format/agent_options.h"

#define PAUSE (2 * SECOND)
#define YOUTH (10 * SECOND) /* in which a JVM may not take the attach signal yet */

void entrance_init(struct entrance *entrance, const struct monitor_options *options, const struct jvm *jvm) {
    *entrance = (struct entrance){.jvm = *jvm};
    cpu_sampling_init(&entrance->cpu, options->events, &options->perf, options->notify);
    entrance->cpu.tolerates_failure = true; /* monitor has tried the flags at its start */
}

void entrance_deinit(struct entrance *entrance) {
    cpu_sampling_deinit(&entrance->cpu);
    buffer_deinit(&entrance->agent_options);
}

static bool plan_cpu_sampling(struct entrance *entrance, const struct monitor_options *options, struct error *error) {
    const struct jvm *jvm = &entrance->jvm;
    if (!cpu_sampling_choose(&entrance->cpu, jvm->pid, error))
        return false;
    entrance->plan = monitor_plan(jvm->pid);
    if (cpu_sampling_uses_perf(&entrance->cpu))
        entrance->plan.copies_stacks =
            perf_plan_copies_stacks(&options->perf, !jvm_has_flag(jvm, "PreserveFramePointer"));
    return true;
}

static bool choose_agent_options(struct entrance *entrance, const struct monitor_options *options,
                                 struct error *error) {
    struct buffer *text = &entrance->agent_options;
    buffer_clear(text);
    event_list_append_options(options->events, cpu_sampling_uses_perf(&entrance->cpu), entrance->plan.copies_stacks,
                              text);
    buffer_printf(text, ",monitored,%s", options->agent_options);
    AUTO(agent_options) struct agent_options parsed;
    if (!agent_options_init(&parsed, must_text(text), error))
        return false;
    entrance->has_wall = parsed.sampling.wall_interval;
    return true;
}

static bool attach(struct entrance *entrance, const struct monitor_options *options, struct error *error) {
    struct jvm inspected;
    if (!jvm_inspect(&inspected, entrance->jvm.pid, error))
        return false;
    if (jvm_has_exited(&entrance->jvm))
        return error_set(error, "it has exited");
    entrance->jvm = inspected;
    if (!plan_cpu_sampling(entrance, options, error))
        return false;
    if (!choose_agent_options(entrance, options, error))
        return false;
    struct tenancy_options terms = {.agent_options = buffer_text(&entrance->agent_options),
                                    .notify = options->notify,
                                    .is_endless = true,
                                    .scratch_folder = options->folder};
    entrance->tenancy = tenancy_begin(&entrance->jvm, &terms, error);
    return entrance->tenancy;
}

/* False if a signal asks for the end meanwhile. */
static bool pause_for_jvm(int signals) {
    uint64_t deadline = clock_now() + PAUSE;
    while (clock_now() < deadline)
        if (signals_await(signals, deadline))
            return false;
    return true;
}

bool entrance_attach(struct entrance *entrance, const struct monitor_options *options, const char *title, int signals,
                     struct error *error) {
    const struct jvm *jvm = &entrance->jvm;
    bool has_told_of_stop = false;
    do {
        bool is_waiting = listener_is_starting(jvm);
        if (!is_waiting && attach(entrance, options, error))
            return true;
        if (signals_take(signals))
            break;
        if (jvm_has_exited(jvm))
            return error_set(error, "it has exited");
        bool is_stopped = !jvm_check_running(jvm, &(struct error){0});
        is_waiting = is_waiting || (error->system_code == EAGAIN && identity_age(jvm) < YOUTH);
        if (!is_stopped && !is_waiting)
            return false;
        if (is_stopped && !has_told_of_stop)
            options->notify("warning: %s is stopped or frozen; it is monitored once it runs", title);
        has_told_of_stop |= is_stopped;
    } while (pause_for_jvm(signals));
    errno = EINTR;
    return error_system(error, "cannot attach");
}
