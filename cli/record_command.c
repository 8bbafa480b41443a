/* Records a command. It is our child, not perf's, so its input, output and exit status are its own. It waits, before
 * it is run, until perf is sampling. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/process.h"
#include "cli/cli.h"
#include "cli/loader.h"
#include "cli/record.h"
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
static bool make_tool_options(struct buffer *out, const struct recording *record, const char *library,
                              const struct sampler *sampler, struct error *error) {
    const char *output = record->sampler.output, *own = getenv("JAVA_TOOL_OPTIONS");
    AUTO_FREE char *here = getcwd(NULL, 0);
    if (!here)
        return error_system(error, "cannot tell the current folder");
    AUTO_FREE char *folder = *output == '/' ? must_format("%s.jvm", output) : must_format("%s/%s.jvm", here, output);
    AUTO(buffer) struct buffer agent = {0};
    buffer_printf(&agent, "-agentpath:%s=dir=", library);
    agent_options_append_value(&agent, folder);
    buffer_append_byte(&agent, ',');
    record_append_agent_options(&agent, record, sampler);
    append_quoted(out, buffer_text(&agent));
    buffer_printf(out, "%s%s%s", record->sampler.copies_stacks ? "" : " -XX:+PreserveFramePointer", own ? " " : "",
                  own ? own : "");
    if (out->size > LONGEST_FOR_JDK_8)
        cli_message("warning: JAVA_TOOL_OPTIONS is %zu bytes long with the agent, and JDK 8 ignores it past 1,000; for "
                    "that JDK, shorten it or the path of -o",
                    out->size);
    return true;
}

/* The value for JAVA_TOOL_OPTIONS comes through the pipe. If that closes empty, perf has failed. */
static _Noreturn void wait_and_run(const struct recording *record, int gate) {
    struct buffer options = {0};
    struct error error;
    if (!file_read_all(gate, "a pipe", &options, &error) || !options.size)
        _exit(EXIT_FAILURE);
    setenv("JAVA_TOOL_OPTIONS", buffer_text(&options), 1);
    sigprocmask(SIG_SETMASK, &record->original_mask, NULL);
    execvp(record->command[0], record->command);
    int cause = errno;
    cli_message("cannot run %s: %s", record->command[0], strerror(cause));
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static void warn_of_daemons(char **command) {
    bool is_gradle = false;
    for (char **word = command; *word; word++) {
        if (strstr(*word, "--no-daemon"))
            return;
        is_gradle |= !strcmp(basename(*word), "gradle") || !strcmp(basename(*word), "gradlew");
    }
    if (is_gradle)
        cli_message("warning: a Gradle daemon that is already running is missed, and a new one keeps the agent after "
                    "the build; add --no-daemon, or run \"gradle --stop\" before and after");
}

/* The terminal sends its signals to the command too. One sent to us alone is passed on. */
static int wait_for_command(const struct recording *record, pid_t child) {
    for (siginfo_t event = {0}; !waitid(P_PID, (id_t)child, &event, WEXITED | WNOHANG | WNOWAIT) && !event.si_pid;) {
        siginfo_t received;
        int number = sigwaitinfo(&record->signals, &received);
        if (number > 0 && number != SIGCHLD && received.si_code != SI_KERNEL)
            kill(child, number);
    }
    return process_wait(child);
}

/* Closes the gate, which lets the child run if all went well, and otherwise ends it. */
static bool start(struct recording *record, struct sampler *sampler, const char *library, pid_t child, int gate,
                  struct error *error) {
    AUTO_CLOSE int closed_on_return = gate;
    AUTO(buffer) struct buffer options = {0};
    return sampler_init(sampler, &record->sampler, child, error) &&
           make_tool_options(&options, record, library, sampler, error) &&
           sampler_publish(sampler, record->sampler.output, error) &&
           file_write_all(gate, "a pipe", options.data, options.size, error);
}

bool record_command(struct recording *record, int *exit_code, struct error *error) {
    record->sampler.copies_stacks = record->stacks == STACKS_DWARF;
    char library[PATH_MAX];
    if (!sampler_check(&record->sampler, 0, error) || !loader_find_library(library, error))
        return false;
    if (strchr(library, '='))
        return error_set(error, "a JVM cannot load %s, because the path holds \"=\"; install perf-jvm elsewhere",
                         library);
    if (!process_is_on_path(record->command[0])) {
        bool exists = strchr(record->command[0], '/') && !access(record->command[0], F_OK);
        *exit_code = exists ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND;
        return error_set(error, "cannot run %s: %s", record->command[0],
                         exists ? "it is not executable" : "command not found");
    }
    warn_of_daemons(record->command);
    int gate[2];
    pid_t child = pipe2(gate, O_CLOEXEC) ? -1 : fork();
    if (child < 0)
        return error_system(error, "cannot run %s", record->command[0]);
    close(gate[child ? 0 : 1]);
    if (!child)
        wait_and_run(record, gate[0]);
    AUTO(sampler) struct sampler sampler = {0};
    bool is_started = start(record, &sampler, library, child, gate[1], error);
    *exit_code = wait_for_command(record, child);
    return record->has_recorded = is_started && sampler_finish(&sampler, error);
}
