/* An attach is tried again only for a cause that passes: each try may leave a copy of the library in the JVM. */
#include "capture/monitor/entrance.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "capture/jvm/identity.h"
#include "capture/monitor/signals.h"
#include "format/agent_options.h"

#define PAUSE (2 * SECOND)
#define YOUTH (10 * SECOND) /* in which a JVM may not take the attach signal yet */

static bool plan_perf(struct entrance *entrance, const struct monitor_options *options, struct error *error) {
    const struct jvm *jvm = &entrance->jvm;
    entrance->plan = (struct perf_plan){.target = jvm->pid, .default_rate = MONITOR_RATE, .is_endless = true};
    if (!perf_plan_check_machine(&options->perf, jvm->pid, error))
        return event_list_needs_agent(options->events);
    entrance->plan.request = &options->perf;
    entrance->plan.copies_stacks = perf_plan_copies_stacks(&options->perf, !jvm_has_flag(jvm, "PreserveFramePointer"));
    return true;
}

static bool choose_agent_options(struct entrance *entrance, const struct monitor_options *options,
                                 struct error *error) {
    struct buffer *text = &entrance->agent_options;
    buffer_clear(text);
    event_list_append_options(options->events, entrance->plan.request, entrance->plan.copies_stacks, text);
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
    if (!plan_perf(entrance, options, error))
        return false;
    if (!choose_agent_options(entrance, options, error))
        return false;
    struct tenancy_options terms = {
        .agent_options = buffer_text(&entrance->agent_options), .notify = options->notify, .is_endless = true};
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

bool entrance_init(struct entrance *entrance, const struct monitor_options *options, const struct jvm *jvm,
                   const char *title, int signals) {
    *entrance = (struct entrance){.jvm = *jvm};
    bool has_told_of_stop = false;
    for (struct error error; !attach(entrance, options, &error);) {
        if (signals_take(signals) || jvm_has_exited(jvm))
            return false;
        bool is_stopped = !jvm_check_running(jvm, &(struct error){0});
        bool is_starting = error.system_code == EAGAIN && identity_age(jvm) < YOUTH;
        if (!is_stopped && !is_starting) {
            options->notify("warning: %s is not monitored: %s", title, error.text);
            return false;
        }
        if (is_stopped && !has_told_of_stop)
            options->notify("warning: %s is stopped or frozen; it is monitored once it runs", title);
        has_told_of_stop |= is_stopped;
        if (!pause_for_jvm(signals))
            return false;
    }
    return true;
}

void entrance_deinit(struct entrance *entrance) {
    buffer_deinit(&entrance->agent_options);
}
