/* Picks the subcommand. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/cleanup.h"
#include "cli/cli.h"
#include "cli/truncation.h"

static const struct command *const commands[] = {
    &record_command, &monitor_command, &list_command,   &report_command, &annotate_command, &flame_command,
    &fold_command,   &pack_command,    &pprof_command,  &otlp_command,   &jfr_command,      &inject_command,
    &events_command, &attach_command,  &detach_command, &resume_command, &dump_command};

static void print_help(FILE *out) {
    fputs("Usage: perf-jvm COMMAND [FLAGS]\n"
          "Profiles Java with Linux perf.\n\n",
          out);
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++)
        fprintf(out, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n\"perf-jvm COMMAND --help\" describes a command; \"perf-jvm --version\" prints the version.\n", out);
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (!strcmp(argv[1], "--version")) {
        puts("perf-jvm " PERF_JVM_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++)
        if (!strcasecmp(argv[1], commands[i]->name))
            return commands[i]->run(commands[i], argc - 1, argv + 1);
    cli_usage_error(NULL, "unknown command \"%s\"", argv[1]);
}

int main(int argc, char **argv) {
    truncation_watch();
    int status = dispatch(argc, argv);
    if (status == EXIT_SUCCESS && (fflush(stdout) || ferror(stdout))) {
        cli_message("cannot write to standard output: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
