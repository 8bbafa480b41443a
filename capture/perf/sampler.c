/* perf blocks when its pipe is full, so the pipe is emptied during every wait. */
#include "capture/perf/sampler.h"

#include <poll.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "capture/perf/destination.h"
#include "capture/perf/snapshot.h"

#define START_LIMIT (60 * SECOND)
#define STOP_LIMIT (20 * SECOND) /* since perf last sent anything */
#define ANSWER_LIMIT (400 * MILLISECOND)
#define GLANCE (5 * MILLISECOND)
#define ONLY(fd) ((const int[SAMPLER_WATCHED]){fd, -1, -1})

enum { MOST_ATTEMPTS = 20, LONGEST_COMMAND = 63 };

void sampler_deinit(struct sampler *sampler) {
    perf_child_deinit(&sampler->child);
    spool_deinit(&sampler->spool);
}

static void write_spool(struct sampler *sampler, bool flushes) {
    if (sampler->has_failed) {
        buffer_clear(&sampler->spool.input);
    } else if (!spool_write(&sampler->spool, flushes, &sampler->failure)) {
        sampler->has_failed = true;
        perf_child_interrupt(&sampler->child);
    }
}

static void receive(struct sampler *sampler) {
    ssize_t size = spool_receive(&sampler->spool, sampler->child.output);
    if (!size)
        sampler->has_ended = true;
    if (size > 0)
        sampler->reins.bytes += (uint64_t)size;
    write_spool(sampler, sampler->has_ended);
}

/* One wait, which ends as soon as anything comes. Returns the first of the others that is readable, or -1. */
static int turn(struct sampler *sampler, uint64_t deadline, const int others[SAMPLER_WATCHED]) {
    struct pollfd watched[2 + SAMPLER_WATCHED] = {{sampler->has_ended ? -1 : sampler->child.output, POLLIN, 0},
                                                  {sampler->child.answers, POLLIN, 0}};
    for (size_t i = 0; i < SAMPLER_WATCHED; i++)
        watched[2 + i] = (struct pollfd){others[i], POLLIN, 0};
    struct timespec timeout = clock_timespec(clock_left(deadline));
    ppoll(watched, ARRAY_LENGTH(watched), &timeout, NULL);
    if (watched[0].revents)
        receive(sampler);
    if (watched[1].revents)
        sampler->answers += perf_child_take_answers(&sampler->child);
    if (watched[1].revents & POLLHUP) {
        close(sampler->child.answers);
        sampler->child.answers = -1;
    }
    for (size_t i = 0; i < SAMPLER_WATCHED; i++)
        if (watched[2 + i].revents)
            return others[i];
    return -1;
}

static void send_command(struct sampler *sampler, const char *command) {
    sampler->commands++;
    perf_child_command(&sampler->child, command);
}

/* perf reads its buffers whenever it wakes, and otherwise only when they are half full. One that does not know "ping"
 * answers "enable" too, which changes nothing, and notes that in its log. */
static void wake_perf(struct sampler *sampler) {
    if (sampler->answers && sampler->answers >= sampler->commands && !sampler->has_ended) {
        if (sampler->ignores_ping)
            perf_child_clear_log(&sampler->child);
        send_command(sampler, sampler->ignores_ping ? "enable" : "ping");
    }
    if (reins_are_on(&sampler->reins))
        reins_release(&sampler->reins, &sampler->child);
}

static int turn_with_reins(struct sampler *sampler, uint64_t deadline, const int watched[SAMPLER_WATCHED]) {
    const struct reins *reins = &sampler->reins;
    if (clock_now() >= reins->next_release)
        wake_perf(sampler);
    return turn(sampler, deadline < reins->next_release ? deadline : reins->next_release, watched);
}

int sampler_run(struct sampler *sampler, uint64_t deadline, const int watched[SAMPLER_WATCHED]) {
    bool had_ended = sampler->has_ended;
    int readable;
    do
        readable = (reins_are_on(&sampler->reins) ? turn_with_reins : turn)(sampler, deadline, watched);
    while (readable < 0 && clock_now() < deadline && sampler->has_ended == had_ended);
    return readable;
}

/* False if perf has not obeyed all commands in time. */
static bool await_answers(struct sampler *sampler) {
    uint64_t deadline = clock_now() + ANSWER_LIMIT;
    while (sampler->answers < sampler->commands && !sampler->has_ended && clock_now() < deadline)
        turn(sampler, deadline, ONLY(-1));
    return sampler->answers >= sampler->commands;
}

static bool has_begun(const struct sampler *sampler, const char *path) {
    struct stat status;
    if (sampler->plan.writes_file)
        return !stat(path, &status) && status.st_size;
    return spool_has_header(&sampler->spool);
}

/* perf answers commands only once it samples. One that takes none has got there when it has begun to write and then
 * stays asleep; that is also taken for an answer from one that is merely silent. */
static bool is_sampling(const struct sampler *sampler, const char *path, unsigned *idle_glances) {
    enum { WITHOUT_CONTROL = 3, WHEN_SILENT = 200 };
    if (!has_begun(sampler, path))
        return false;
    *idle_glances += perf_child_is_idle(&sampler->child);
    return sampler->answers || *idle_glances >= (sampler->plan.extras & EXTRA_CONTROL ? WHEN_SILENT : WITHOUT_CONTROL);
}

/* True also if perf has ended. */
static bool attempt(struct sampler *sampler, const char *path, uint64_t deadline, int interrupts, struct error *error) {
    sampler_deinit(sampler);
    sampler->commands = 0;
    sampler->answers = 0;
    sampler->has_ended = false;
    const struct perf_plan *plan = &sampler->plan;
    struct family kept = {.head = plan->widens || plan->is_endless ? (uint32_t)plan->target : 0,
                          .is_head_alone = plan->is_endless};
    spool_init(&sampler->spool, sampler->gate, sampler->held, kept);
    if (sampler->plan.writes_file)
        destination_remove(path); /* or perf would keep it as PATH.old */
    if (!perf_child_init(&sampler->child, &sampler->plan, path, error))
        return false;
    if (sampler->plan.extras & EXTRA_CONTROL)
        send_command(sampler, "enable");
    for (unsigned idle_glances = 0; !sampler->has_ended && !is_sampling(sampler, path, &idle_glances);) {
        if (clock_now() > deadline)
            return error_set(error, "perf has not begun to sample after a minute");
        if (sampler_run(sampler, clock_now() + GLANCE, ONLY(interrupts)) >= 0)
            return error_set(error, "interrupted before the recording began");
    }
    return true;
}

static bool fail_with(const struct sampler *sampler, struct buffer *messages, struct error *error) {
    if (messages->size)
        messages->size--;
    else
        buffer_printf(messages, "its exit code is %d", sampler->child.exit_code);
    text_replace(messages, 0, '\n', ' ');
    bool is_old = strstr(buffer_text(messages), "unknown ") && !sampler->plan.request->arguments.count;
    return error_set(error, "perf record failed: %.900s%s", buffer_text(messages),
                     is_old ? "; perf-jvm needs perf 5.4 or later" : "");
}

/* Before 6.12, perf gives up if a thread ends at certain moments of its start, and often does not say why. */
static bool may_have_lost_race(const struct sampler *sampler, struct buffer *messages) {
    bool is_unexplained = !messages->size || strstr(buffer_text(messages), "No such process") ||
                          strstr(buffer_text(messages), "Couldn't synthesize") || sampler->child.exit_code > 128;
    return is_unexplained && !kill(sampler->plan.target, 0);
}

static bool start_perf(struct sampler *sampler, const char *path, int interrupts, struct error *error) {
    uint64_t deadline = clock_now() + START_LIMIT;
    AUTO(buffer) struct buffer messages = {0};
    for (int i = 0; i < MOST_ATTEMPTS; i++) {
        if (!attempt(sampler, path, deadline, interrupts, error))
            return false;
        if (!sampler->has_ended)
            return true;
        if (perf_child_wait(&sampler->child) && has_begun(sampler, path))
            return true; /* the target has ended already */
        perf_child_messages(&sampler->child, &messages);
        if (!perf_plan_fall_back(&sampler->plan, buffer_text(&messages)) && !may_have_lost_race(sampler, &messages))
            break;
    }
    return fail_with(sampler, &messages, error);
}

bool sampler_start(struct sampler *sampler, int fd, const char *path, const char *name, int interrupts,
                   struct error *error) {
    if (!start_perf(sampler, path, interrupts, error))
        return false;
    pid_t described = sampler->plan.request->is_system_wide ? 0 : sampler->plan.target;
    if (sampler->plan.writes_file) {
        snapshot_take(described, sampler->held, NULL, NULL);
        return true;
    }
    if (!spool_begin(&sampler->spool, fd, name, described, error))
        return false;
    /* "ping" came with the names of events, in perf 5.12. Before that, an unknown command gets no answer. */
    if (sampler->answers)
        send_command(sampler, "ping");
    if (sampler->plan.is_gated && sampler->answers) {
        sampler->takes_names = await_answers(sampler);
        sampler_follow_gate(sampler);
    }
    return true;
}

/* With a gate, perf records a command, and its threads were not there before it. */
static void consider_reins(struct sampler *sampler) {
    if (!sampler->answers || sampler->plan.is_gated || reins_are_on(&sampler->reins))
        return;
    reins_consider(&sampler->reins, &sampler->child, &sampler->plan, &sampler->spool.file);
    /* It has run for long, and has answered only its first command. */
    sampler->ignores_ping = reins_are_on(&sampler->reins) && sampler->answers == 1;
    if (sampler->ignores_ping)
        sampler->commands = sampler->answers;
}

void sampler_flush(struct sampler *sampler) {
    write_spool(sampler, true);
    consider_reins(sampler);
    wake_perf(sampler);
}

/* A bare "disable" would also stop the records of mappings, which come from perf's dummy event. */
void sampler_follow_gate(struct sampler *sampler) {
    if (!sampler->takes_names)
        return;
    vector_for_each (event, &sampler->spool.file.events) {
        AUTO_FREE char *command = must_format("%s %s", gate_is_open(sampler->gate) ? "enable" : "disable", event->name);
        if (!perf_event_is_dummy(event) && strlen(command) < LONGEST_COMMAND)
            send_command(sampler, command);
    }
    await_answers(sampler);
}

static bool await_end(struct sampler *sampler, int interrupts, struct error *error) {
    /* One that writes a file sends nothing, and reads all of that file again at its end. */
    uint64_t limit = sampler->plan.writes_file ? 30 * STOP_LIMIT : STOP_LIMIT;
    while (!sampler->has_ended) {
        uint64_t deadline = clock_now() + limit;
        if (turn(sampler, deadline, ONLY(interrupts)) >= 0)
            return error_set(error, "interrupted while perf was ending, so its last samples are missing");
        if (!sampler->has_ended && clock_now() >= deadline)
            return error_set(error, "perf did not end when it was asked to, so its last samples are missing");
    }
    return true;
}

bool sampler_stop(struct sampler *sampler, int interrupts, struct error *error) {
    perf_child_interrupt(&sampler->child);
    if (!await_end(sampler, interrupts, error)) {
        write_spool(sampler, true);
        perf_child_deinit(&sampler->child);
        return false;
    }
    bool is_complete = perf_child_wait(&sampler->child);
    if (sampler->has_failed)
        return error_set(error, "%.900s; the recording ends there", sampler->failure.text);
    if (is_complete)
        return true;
    AUTO(buffer) struct buffer messages = {0};
    perf_child_messages(&sampler->child, &messages);
    return fail_with(sampler, &messages, error);
}
