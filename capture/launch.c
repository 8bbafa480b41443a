/* The command is our child, not perf's, so its input, output and exit status are its own. It waits, before it is
 * run, until perf is sampling. */
#include "capture/launch.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/process.h"
#include "capture/jvm/loader.h"
#include "format/agent_options.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, LONGEST_FOR_JDK_8 = 1000 };

/* HotSpot splits the variable at blanks, and knows both kinds of quotes but no backslash. */
static void append_quoted(struct buffer *out, const char *word) {
    const char *quote = strpbrk(word, " \t\n\r\v\f'\"") ? "\"" : "";
    buffer_append_text(out, quote);
    for (; *word; word++)
        buffer_printf(out, *word == '"' ? "\"'%c'\"" : "%c", *word);
    buffer_append_text(out, quote);
}

/* Ours come first, so that the files land in FILE.jvm even if the user's options load the agent too. */
static bool make_tool_options(struct buffer *out, const struct recorder *recorder, const char *library,
                              bool copies_stacks, struct error *error) {
    const char *folder = recorder->destination.folder;
    AUTO_FREE char *here = getcwd(NULL, 0);
    if (!here)
        return error_system(error, "cannot tell the current folder");
    AUTO_FREE char *absolute = *folder == '/' ? must(strdup(folder)) : must_format("%s/%s", here, folder);
    AUTO(buffer) struct buffer agent = {0};
    buffer_printf(&agent, "-agentpath:%s=dir=", library);
    agent_options_append_value(&agent, absolute);
    buffer_append_byte(&agent, ',');
    recorder_append_agent_options(recorder, copies_stacks, &agent);
    append_quoted(out, buffer_text(&agent));
    if (!copies_stacks && cpu_sampling_uses_perf(&recorder->cpu))
        buffer_append_text(out, " -XX:+PreserveFramePointer");
    const char *own = getenv("JAVA_TOOL_OPTIONS");
    if (own)
        buffer_printf(out, " %s", own);
    if (out->size > LONGEST_FOR_JDK_8)
        recorder->options->notify(
            "warning: JAVA_TOOL_OPTIONS is %zu bytes long with the agent, and JDK 8 ignores it past 1,000; for "
            "that JDK, shorten it or the path of -o",
            out->size);
    return true;
}

/* The value for JAVA_TOOL_OPTIONS comes through the pipe. If that closes empty, perf has failed. */
static _Noreturn void wait_and_run(const struct recorder *recorder, char **command, int hold) {
    close(recorder->destination.fd);
    struct buffer options = {0};
    struct error error;
    if (!file_read_all(hold, "a pipe", &options, &error) || !options.size)
        _exit(EXIT_FAILURE);
    setenv("JAVA_TOOL_OPTIONS", buffer_text(&options), 1);
    sigprocmask(SIG_SETMASK, &recorder->original_mask, NULL);
    execvp(command[0], command);
    int cause = errno;
    recorder->options->notify("cannot run %s: %s", command[0], strerror(cause));
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static bool has_exited(pid_t child) {
    siginfo_t event = {0};
    return waitid(P_PID, (id_t)child, &event, WEXITED | WNOHANG | WNOWAIT) || event.si_pid;
}

/* The terminal sends its signals to the command too. One sent to us alone is passed on. */
static int wait_for_command(struct recorder *recorder, pid_t child) {
    while (!has_exited(child)) {
        struct signalfd_siginfo received = recorder_run(recorder, UINT64_MAX);
        if (recorder_is_interrupt(&received) && received.ssi_code != SI_KERNEL)
            kill(child, (int)received.ssi_signo);
    }
    return process_wait(child);
}

/* The user's dir= comes after ours, and wins. */
static void expect_jvms(struct recorder *recorder) {
    AUTO(agent_options) struct agent_options users;
    struct error ignored; /* they have been checked */
    agent_options_init(&users, recorder->options->agent_options, &ignored);
    recorder_expect_jvms(recorder, users.dir ? users.dir : recorder->destination.folder);
}

/* Closes the pipe, which lets the child run if all went well, and otherwise ends it. */
static bool start(struct recorder *recorder, const char *library, pid_t child, int hold, struct error *error) {
    AUTO_CLOSE int closed_on_return = hold;
    const struct perf_request *request = &recorder->options->perf;
    bool copies_stacks = perf_plan_copies_stacks(request, true);
    AUTO(buffer) struct buffer options = {0};
    if (!make_tool_options(&options, recorder, library, copies_stacks, error))
        return false;
    unsigned rate =
        cpu_sampling_uses_perf(&recorder->cpu) ? perf_plan_rate_for_command(request, recorder->options->notify) : 0;
    if (!recorder_start(recorder, child, copies_stacks, rate, error))
        return false;
    expect_jvms(recorder);
    return file_write_all(hold, "a pipe", options.data, options.size, error);
}

static bool find_loadable_library(char library[PATH_MAX], struct error *error) {
    if (!loader_find_library(library, error))
        return false;
    if (strchr(library, '='))
        return error_set(error, "a JVM cannot load %s, because the path holds \"=\"; install perf-jvm elsewhere",
                         library);
    return true;
}

static bool check_command(const char *name, int *status, struct error *error) {
    if (process_is_on_path(name))
        return true;
    bool exists = strchr(name, '/') && !access(name, F_OK);
    *status = exists ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND;
    return error_set(error, "cannot run %s: %s", name, exists ? "it is not executable" : "command not found");
}

bool launch_check(struct recorder *recorder, char **command, int *status, struct error *error) {
    if (!cpu_sampling_choose(&recorder->cpu, 0, error))
        return false;
    return check_command(command[0], status, error);
}

bool launch_record(struct recorder *recorder, char **command, int *status, struct error *error) {
    char library[PATH_MAX];
    if (!find_loadable_library(library, error))
        return false;
    int hold[2];
    if (pipe2(hold, O_CLOEXEC))
        return error_system(error, "cannot run %s", command[0]);
    pid_t child = fork();
    if (child < 0)
        return error_system(error, "cannot run %s", command[0]);
    close(hold[child ? 0 : 1]);
    if (!child)
        wait_and_run(recorder, command, hold[0]);
    if (!start(recorder, library, child, hold[1], error)) {
        *status = process_wait(child);
        return false;
    }
    *status = wait_for_command(recorder, child);
    return recorder_stop(recorder, error);
}
