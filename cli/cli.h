/* What the subcommands share: their table entry, messages and exit codes. */
#pragma once

#include <getopt.h>
#include <sys/types.h>

#include "base/error.h"

enum { EXIT_USAGE = 2 };

struct command {
    const char *name;
    const char *summary;
    const char *help; /* starts with the synopsis, after "perf-jvm " */
    /* argv[0] is the command's name. Returns the exit code. */
    int (*run)(const struct command *command, int argc, char **argv);
};

extern const struct command record_command, monitor_command, list_command, report_command, flame_command, pprof_command,
    fold_command, inject_command, attach_command, detach_command, resume_command, events_command, dump_command,
    annotate_command, pack_command, otlp_command, jfr_command;

/* Prints "perf-jvm: TEXT" to standard error. */
void cli_message(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints the error, and returns EXIT_FAILURE. */
int cli_fail(const struct error *error);

/* Prints the message and where to find help, and exits with EXIT_USAGE. */
_Noreturn void cli_usage_error(const struct command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* getopt_long, but it exits for -h, --help and a wrong flag. */
int cli_next_flag(const struct command *command, int argc, char **argv, const char *letters,
                  const struct option *names);
