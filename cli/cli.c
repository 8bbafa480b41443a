/* Messages and flag parsing for the subcommands. */
#include "cli/cli.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/progress.h"

__attribute__((format(printf, 1, 0))) static void print_message(const char *format, va_list arguments) {
    char text[4096];
    vsnprintf(text, sizeof text, format, arguments);
    AUTO(buffer) struct buffer clean = {0};
    text_append_clean(&clean, text, strlen(text));
    progress_clear();
    fflush(stdout);
    fprintf(stderr, "perf-jvm: %s\n", buffer_text(&clean));
}

void cli_message(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
}

int cli_fail(const struct error *error) {
    cli_message("%s", error->text);
    return EXIT_FAILURE;
}

void cli_usage_error(const struct command *command, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try \"perf-jvm %s%s--help\".\n", command ? command->name : "", command ? " " : "");
    exit(EXIT_USAGE);
}

int cli_next_flag(const struct command *command, int argc, char **argv, const char *letters,
                  const struct option *names) {
    /* A leading '+' or '-' must stay first. The ':' after it tells a missing value from an unknown flag. */
    char all_letters[64];
    int lead = *letters == '+' || *letters == '-';
    snprintf(all_letters, sizeof all_letters, "%.*s:%s", lead, letters, letters + lead);
    int flag = getopt_long(argc, argv, all_letters, names, NULL);
    if (flag == ':')
        cli_usage_error(command, "%s needs a value", argv[optind - 1]);
    if (flag != '?')
        return flag;
    if (optopt == 'h' || !strcmp(argv[optind - 1], "--help")) {
        printf("Usage: perf-jvm %s", command->help);
        exit(EXIT_SUCCESS);
    }
    if (optopt && strncmp(argv[optind - 1], "--", 2) != 0)
        cli_usage_error(command, "unknown flag -%c", optopt);
    const char *word = argv[optind - 1]; /* its value may be a secret */
    cli_usage_error(command, "unknown flag %.*s", (int)strcspn(word, "="), word);
}
