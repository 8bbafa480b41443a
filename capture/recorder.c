/* One thread does it all, and waits in one place for perf, the agent and signals. */
#include "capture/recorder.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "capture/finish/finish.h"
#include "format/names_file.h"

/* How long a library may be gone before it is held, and how much is lost if we are killed. */
#define FLUSH_INTERVAL (100 * MILLISECOND)

/* Blocks the signals, of which the last is 0, and returns a descriptor from which to read them. */
static int block(const int *numbers) {
    sigset_t set;
    sigemptyset(&set);
    for (; *numbers; numbers++)
        sigaddset(&set, *numbers);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

bool recorder_init(struct recorder *recorder, const struct recorder_options *options, struct error *error) {
    *recorder = (struct recorder){.options = options};
    cpu_sampling_init(&recorder->cpu, options->events, &options->perf, options->notify);
    sigprocmask(SIG_BLOCK, NULL, &recorder->original_mask);
    signal(SIGCHLD, SIG_DFL);
    recorder->interrupts = block((const int[]){SIGINT, SIGTERM, SIGHUP, SIGQUIT, 0});
    /* With the other two blocked, a perf that has gone and "ulimit -f" show as failed writes. */
    recorder->children = block((const int[]){SIGCHLD, SIGPIPE, SIGXFSZ, 0});
    if (recorder->interrupts < 0 || recorder->children < 0)
        return error_system(error, "cannot wait for signals");
    if (!destination_init(&recorder->destination, options->output, error))
        return false;
    if (options->is_gated)
        return gate_init(&recorder->cpu.gate, !options->starts_closed, error);
    return true;
}

static struct signalfd_siginfo take_signal(int fd) {
    struct signalfd_siginfo received;
    if (read(fd, &received, sizeof received) != sizeof received)
        return (struct signalfd_siginfo){0};
    return received;
}

static void spend_signals(int fd) {
    while (take_signal(fd).ssi_signo)
        continue;
}

/* Those that came meanwhile, such as a second Ctrl-C, are spent. */
static void unblock_signals(const struct recorder *recorder) {
    spend_signals(recorder->interrupts);
    spend_signals(recorder->children);
    sigprocmask(SIG_SETMASK, &recorder->original_mask, NULL);
}

void recorder_deinit(struct recorder *recorder) {
    cpu_sampling_deinit(&recorder->cpu);
    destination_deinit(&recorder->destination);
    unblock_signals(recorder);
    cleanup_close(&recorder->interrupts);
    cleanup_close(&recorder->children);
}

void recorder_append_agent_options(const struct recorder *recorder, bool copies_stacks, struct buffer *out) {
    event_list_append_options(recorder->options->events, cpu_sampling_uses_perf(&recorder->cpu), copies_stacks, out);
    if (recorder->options->is_gated) {
        buffer_append_byte(out, ',');
        gate_append_option(&recorder->cpu.gate, out);
    }
    if (*recorder->options->agent_options)
        buffer_printf(out, ",%s", recorder->options->agent_options);
}

static bool publish(struct recorder *recorder, struct error *error) {
    const char *path = recorder->options->output;
    bool was_unfinished = destination_is_unfinished(path);
    if (!destination_publish(&recorder->destination, error))
        return false;
    AUTO_FREE char *old = must_format("%s.old", path);
    AUTO(buffer) struct buffer word = {0};
    text_append_shell_word(&word, old);
    if (was_unfinished)
        recorder->options->notify("an earlier \"record\" did not finish; what it had is now in %s, and can be read "
                                  "with: perf-jvm flame -i %s",
                                  old, buffer_text(&word));
    return true;
}

static void read_times(struct recorder *recorder) {
    const struct spool *spool = &recorder->cpu.sampler.spool;
    if (spool_has_header(spool) && spool->file.events.items[0].attr.exclude_kernel &&
        !recorder->options->perf.is_system_wide)
        cpu_times_read(&recorder->times, recorder->cpu.sampler.plan.target);
}

static void note_end(struct recorder *recorder) {
    if (!recorder->sampled.until)
        recorder->sampled.until = clock_kernel_now();
}

static bool start(struct recorder *recorder, pid_t pid, bool copies_stacks, unsigned default_rate,
                  struct error *error) {
    const struct recorder_options *options = recorder->options;
    struct perf_plan plan = {
        .target = pid, .copies_stacks = copies_stacks, .default_rate = default_rate, .is_gated = options->is_gated};
    struct cpu_output output = {recorder->destination.fd, recorder->destination.temporary, options->output};
    if (!cpu_sampling_start(&recorder->cpu, plan, output, recorder->interrupts, error))
        return false;
    if (!cpu_sampling_uses_perf(&recorder->cpu))
        options->notify("recording without CPU samples, so all running time is one mark, [running], because %s",
                        recorder->cpu.why_no_perf.text);
    recorder->sampled.from = clock_kernel_now();
    return publish(recorder, error);
}

bool recorder_start(struct recorder *recorder, pid_t pid, bool copies_stacks, unsigned default_rate,
                    struct error *error) {
    recorder->has_recorded = start(recorder, pid, copies_stacks, default_rate, error);
    if (!recorder->has_recorded)
        cpu_sampling_stop(&recorder->cpu, recorder->interrupts, &(struct error){0});
    read_times(recorder);
    return recorder->has_recorded;
}

void recorder_expect_jvms(struct recorder *recorder, const char *folder) {
    if (!cpu_sampling_uses_perf(&recorder->cpu))
        roster_watch(&recorder->cpu.roster, folder);
}

static void obey_agent(struct recorder *recorder) {
    if (!gate_take_request(&recorder->cpu.gate))
        return;
    sampler_follow_gate(&recorder->cpu.sampler);
    gate_answer(&recorder->cpu.gate);
}

struct signalfd_siginfo recorder_run(struct recorder *recorder, uint64_t deadline) {
    uint64_t next_flush = clock_now() + FLUSH_INTERVAL;
    uint64_t until = deadline < next_flush ? deadline : next_flush;
    int requests = recorder->options->is_gated ? recorder->cpu.gate.requests : -1;
    const int watched[SAMPLER_WATCHED] = {recorder->interrupts, recorder->children, requests};
    int readable = cpu_sampling_poll(&recorder->cpu, until, watched);
    while (readable >= 0 && readable == requests) {
        obey_agent(recorder);
        readable = clock_now() < until ? cpu_sampling_poll(&recorder->cpu, until, watched) : -1;
    }
    cpu_sampling_flush(&recorder->cpu);
    if (cpu_sampling_has_ended(&recorder->cpu))
        note_end(recorder);
    read_times(recorder);
    return take_signal(readable);
}

static void pass_on_messages(const struct recorder *recorder) {
    AUTO(buffer) struct buffer messages = {0};
    perf_child_messages(&recorder->cpu.sampler.child, &messages);
    for (char *rest = must_text(&messages); *rest;)
        recorder->options->notify("perf says: %s", strsep(&rest, "\n"));
}

bool recorder_stop(struct recorder *recorder, struct error *error) {
    note_end(recorder);
    spend_signals(recorder->interrupts);
    bool is_complete = cpu_sampling_stop(&recorder->cpu, recorder->interrupts, error);
    if (is_complete && cpu_sampling_uses_perf(&recorder->cpu))
        pass_on_messages(recorder);
    spend_signals(recorder->interrupts);
    return is_complete;
}

static void append_facts(const struct recorder *recorder, struct buffer *out) {
    double percent;
    if (cpu_times_kernel_percent(&recorder->times, &percent)) {
        AUTO_FREE char *text = must_format("%.1f", percent);
        names_append_fact(out, NAMES_FACT_KERNEL_PERCENT, text);
    }
    if (!gate_has_opened(&recorder->cpu.gate))
        names_append_fact(out, NAMES_FACT_NEVER_STARTED, "yes");
    if (!cpu_sampling_uses_perf(&recorder->cpu))
        names_append_fact(out, NAMES_FACT_NO_PERF, recorder->cpu.why_no_perf.text);
    AUTO(buffer) struct buffer periods = {0};
    gate_append_openings(&recorder->cpu.gate, recorder->sampled, &periods);
    names_append_fact(out, NAMES_FACT_SAMPLED, buffer_text(&periods));
    const struct buffer *names = &recorder->options->events->names;
    if (names->size) {
        AUTO_FREE char *text = must(strndup((const char *)names->data, names->size));
        names_append_fact(out, NAMES_FACT_EVENTS, text);
    }
}

bool recorder_finish(struct recorder *recorder, struct error *error) {
    unblock_signals(recorder);
    if (recorder->cpu.sampler.plan.stays_as_is)
        return true;
    struct profile_options options = {.input = recorder->options->output,
                                      .mapped_files = cpu_sampling_files(&recorder->cpu),
                                      .progress = recorder->options->progress};
    AUTO(buffer) struct buffer facts = {0};
    append_facts(recorder, &facts);
    struct error cause;
    if (finish_recording(&options, &recorder->cpu.gate, &facts, &cause))
        return true;
    return error_set(error, "%.800s; %s is left unfinished, and only perf-jvm can read it, on this machine", cause.text,
                     options.input);
}
