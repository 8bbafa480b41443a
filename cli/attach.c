/* perf-jvm attach, detach and resume. */
#include <stdio.h>

#include "base/cleanup.h"
#include "capture/sharing/control.h"
#include "cli/target.h"
#include "format/agent_options.h"

/* Returns the pid, and sets `argument` to what follows it, or to NULL. */
static pid_t parse_arguments(const struct command *command, int argc, char **argv, const char **argument) {
    cli_next_flag(command, argc, argv, "", (const struct option[]){{0}});
    int count = argc - optind;
    if (count < 1)
        cli_usage_error(command, "%s needs a process id, or a JVM's main class or jar", command->name);
    if (count > (argument ? 2 : 1))
        cli_usage_error(command, "too many arguments, from \"%s\" on", argv[optind + (argument ? 2 : 1)]);
    if (argument)
        *argument = count == 2 ? argv[optind + 1] : NULL;
    return target_find(command, argv[optind]);
}

#define PID_HELP "A JVM's main class or jar will do for its PID, as a glob that fits exactly one.\n"

static void print_folder(const struct control_result *folder) {
    puts(folder->outside);
    if (!strncmp(folder->outside, "/proc/", strlen("/proc/")))
        cli_message("this path lasts only as long as the JVM, which sees the folder as %s", folder->inside);
}

static int run_attach(const struct command *command, int argc, char **argv) {
    const char *text;
    pid_t pid = parse_arguments(command, argc, argv, &text);
    struct error error;
    AUTO(agent_options) struct agent_options options;
    if (!agent_options_init(&options, text, &error))
        cli_usage_error(command, "%s", error.text);
    if (options.detach)
        cli_usage_error(command, "to stop the agent, run \"perf-jvm detach %d\"", pid);
    if (options.resumed)
        cli_usage_error(command, "to let held threads go on, run \"perf-jvm resume %d\"", pid);
    struct jvm jvm;
    if (!jvm_inspect(&jvm, pid, &error))
        return cli_fail(&error);
    struct control_result result;
    if (!control_attach(&jvm, text ? text : "", cli_message, &result, &error))
        return cli_fail(&error);
    if (result.was_running)
        cli_message("the agent is already running in JVM %d, and keeps its folder%s", pid,
                    options.jvm_names || options.max_size ? ", names= and maxsize=" : "");
    print_folder(&result);
    if (result.has_stopped)
        cli_message("warning: the agent has stopped writing there; detach it, then attach again");
    if (!result.has_marker)
        cli_message("warning: that folder is mounted noexec, so perf will not see the marker; detach, and name another "
                    "with dir=PATH");
    return EXIT_SUCCESS;
}

static int run_detach(const struct command *command, int argc, char **argv) {
    pid_t pid = parse_arguments(command, argc, argv, NULL);
    struct error error;
    struct jvm jvm;
    if (!jvm_inspect(&jvm, pid, &error))
        return cli_fail(&error);
    struct control_result result;
    if (!control_detach(&jvm, cli_message, &result, &error))
        return cli_fail(&error);
    if (result.was_running)
        print_folder(&result);
    else if (!result.was_left)
        cli_message("no agent is running in JVM %d", pid);
    if (result.recorders)
        cli_message("warning: \"perf-jvm record\" is still recording JVM %d, and cannot name its code from now on",
                    pid);
    return EXIT_SUCCESS;
}

static int run_resume(const struct command *command, int argc, char **argv) {
    const char *thread;
    pid_t pid = parse_arguments(command, argc, argv, &thread);
    struct error error;
    struct jvm jvm;
    if (!jvm_inspect(&jvm, pid, &error))
        return cli_fail(&error);
    if (!control_resume(&jvm, thread && *thread ? thread : "*", &error))
        return cli_fail(&error);
    return EXIT_SUCCESS;
}

const struct command resume_command = {
    "resume",
    "Let threads that the agent holds go on",
    "resume PID [THREAD]\n"
    "Lets the threads that hold= has parked go on: all, or those whose name fits this glob.\n" PID_HELP,
    run_resume,
};

const struct command attach_command = {
    "attach",
    "Load the agent into a running JVM",
    "attach PID [OPTIONS]\n"
    "Loads the agent into a running JVM, also another user's or one in a container, and prints the folder that it\n"
    "writes to. OPTIONS are the agent's, joined with commas, such as dir=/var/tmp,perfmap.\n" PID_HELP,
    run_attach,
};

const struct command detach_command = {
    "detach",
    "Stop the agent in a running JVM",
    "detach PID\n"
    "Stops the agent, which closes its files and frees its memory, and prints the folder that holds the "
    "files.\n" PID_HELP,
    run_detach,
};
