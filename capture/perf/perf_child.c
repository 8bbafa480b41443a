/* perf runs in a process group of its own, so Ctrl-C ends the program first, and perf records that too. */
#include "capture/perf/perf_child.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/procfs.h"
#include "capture/perf/cgroup.h"

enum { PIPE_SIZE = 1 << 20, EXIT_NOT_FOUND = 127 };

struct far_ends {
    int output, control[2], group;
};

static void far_ends_deinit(struct far_ends *ends) {
    cleanup_close(&ends->output);
    cleanup_close(&ends->control[0]);
    cleanup_close(&ends->control[1]);
    cleanup_close(&ends->group);
}

/* `ours` is the index of our end, which does not block. */
static bool make_pipe(int ours, int *near, int *far) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return false;
    *near = ends[ours];
    *far = ends[1 - ours];
    fcntl(*near, F_SETFL, O_NONBLOCK);
    return true;
}

static bool make_channels(struct perf_child *child, struct far_ends *ends) {
    if (!make_pipe(0, &child->output, &ends->output))
        return false;
    if (!make_pipe(1, &child->commands, &ends->control[0]))
        return false;
    if (!make_pipe(0, &child->answers, &ends->control[1]))
        return false;
    fcntl(child->output, F_SETPIPE_SZ, PIPE_SIZE);
    child->log = memfd_create("perf's messages", MFD_CLOEXEC);
    return child->log >= 0;
}

/* If we are killed, a perf that writes a file completes that. Another has no reader, and may be stopped. */
static _Noreturn void run_perf(const struct perf_child *child, const struct far_ends *ends, const char **command,
                               bool writes_file) {
    setpgid(0, 0);
    signal(SIGINT, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, writes_file ? SIGINT : SIGKILL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(ends->output, STDOUT_FILENO);
    dup2(child->log, STDERR_FILENO);
    fcntl(ends->control[0], F_SETFD, 0);
    fcntl(ends->control[1], F_SETFD, 0);
    fcntl(ends->group, F_SETFD, 0);
    execvp(command[0], (char *const *)command);
    perror(command[0]);
    _exit(EXIT_NOT_FOUND);
}

bool perf_child_init(struct perf_child *child, const struct perf_plan *plan, const char *path, struct error *error) {
    *child = PERF_CHILD_NONE;
    AUTO(far_ends) struct far_ends ends = {-1, {-1, -1}, plan->extras & EXTRA_GROUP ? cgroup_open(plan->target) : -1};
    if (!make_channels(child, &ends))
        return error_system(error, "cannot run perf");
    AUTO(pool) struct pool memory = {0};
    const char **command = perf_plan_command(plan, path, ends.control, ends.group, &memory);
    pid_t pid = fork();
    if (pid < 0)
        return error_system(error, "cannot run perf");
    if (!pid)
        run_perf(child, &ends, command, plan->writes_file);
    setpgid(pid, pid);
    child->pid = pid;
    return true;
}

/* To the group, as "perf" may be a script that runs the real one. */
static void send_signal(const struct perf_child *child, int number) {
    if (child->pid)
        kill(-child->pid, number);
}

void perf_child_deinit(struct perf_child *child) {
    send_signal(child, SIGKILL);
    perf_child_wait(child);
    cleanup_close(&child->output);
    cleanup_close(&child->commands);
    cleanup_close(&child->answers);
    cleanup_close(&child->log);
    *child = PERF_CHILD_NONE;
}

void perf_child_interrupt(const struct perf_child *child) {
    fcntl(child->answers, F_SETFL, O_NONBLOCK);
    send_signal(child, SIGINT);
    perf_child_continue(child);
}

/* The pipe's signal for new data is made SIGSTOP, and perf its receiver. So perf does not run on until we wake. */
bool perf_child_stop_at_answers(const struct perf_child *child) {
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP}, NULL);
    if (fcntl(child->answers, F_SETOWN, -child->pid))
        return false;
    if (fcntl(child->answers, F_SETSIG, SIGSTOP))
        return false;
    return !fcntl(child->answers, F_SETFL, O_NONBLOCK | O_ASYNC);
}

void perf_child_continue(const struct perf_child *child) {
    send_signal(child, SIGCONT);
}

uint64_t perf_child_cpu_time(const struct perf_child *child) {
    clockid_t clock;
    struct timespec used;
    if (!child->pid || clock_getcpuclockid(child->pid, &clock) || clock_gettime(clock, &used))
        return 0;
    return clock_nanoseconds(used);
}

/* perf shares our offset in the file. */
void perf_child_clear_log(const struct perf_child *child) {
    if (!ftruncate(child->log, 0))
        lseek(child->log, 0, SEEK_SET);
}

bool perf_child_wait(struct perf_child *child) {
    if (child->pid)
        child->exit_code = process_wait(child->pid);
    child->pid = 0;
    /* perf ends by raising again the signal that stopped it. */
    return !child->exit_code || child->exit_code == 128 + SIGINT;
}

void perf_child_command(const struct perf_child *child, const char *command) {
    dprintf(child->commands, "%s\n", command);
}

size_t perf_child_take_answers(const struct perf_child *child) {
    size_t count = 0;
    for (char answer[sizeof "ack\n"]; read(child->answers, answer, sizeof answer) > 0;)
        count++;
    return count;
}

bool perf_child_is_idle(const struct perf_child *child) {
    AUTO(buffer) struct buffer status = {0};
    struct error ignored;
    procfs_read(child->pid, "status", &status, &ignored);
    return *procfs_field(buffer_text(&status), "State") == 'S';
}

static bool is_usual(const char *line) {
    static const char *const starts[] = {"[ perf record: Woken",
                                         "[ perf record: Captured",
                                         "Events enabled",
                                         "Events disabled",
                                         "Event ",
                                         "ctlfd: unsupported",
                                         "failed to signal wakeup fd",
                                         "WARNING: Ignored open failure"};
    if (!strcmp(line, "Warning:")) /* the text follows */
        return true;
    for (size_t i = 0; i < ARRAY_LENGTH(starts); i++)
        if (!strncmp(line, starts[i], strlen(starts[i])))
            return true;
    return false;
}

void perf_child_messages(const struct perf_child *child, struct buffer *out) {
    AUTO_FREE char *path = must_format("/proc/self/fd/%d", child->log);
    AUTO(buffer) struct buffer log = {0};
    struct error ignored;
    file_read(path, &log, &ignored);
    buffer_clear(out);
    for (char *rest = must_text(&log); rest;) {
        const char *line = strsep(&rest, "\n");
        line += strspn(line, " \t");
        if (!strncmp(line, "Usage: perf", strlen("Usage: perf")))
            return;
        if (*line && !is_usual(line))
            buffer_printf(out, "%s\n", line);
    }
}
