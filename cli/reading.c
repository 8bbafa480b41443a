/* The common course of fold, flame, pprof and inject. */
#include "cli/reading.h"

#include <strings.h>

#include "base/cleanup.h"
#include "cli/progress.h"

void reading_init(struct reading *reading, const struct command *command, const char *default_output) {
    *reading = (struct reading){
        .command = command, .profile = {.input = "perf.data", .progress = progress_show}, .output = default_output};
}

static const char *existing(const struct reading *reading, const char *flag, const char *path) {
    if (access(path, R_OK))
        cli_usage_error(reading->command, "%s %s: %s", flag, path, strerror(errno));
    return path;
}

static bool take_flag(struct reading *reading, int flag) {
    struct report_options *report = &reading->report;
    switch (flag) {
    case 'i':
        return (reading->profile.input = optarg);
    case 'o':
        return (reading->output = optarg);
    case FLAG_JIT_DIR:
        return (reading->profile.jit_dir = existing(reading, "--jit-dir", optarg));
    case FLAG_SYMFS:
        return (reading->profile.symfs = existing(reading, "--symfs", optarg));
    case FLAG_KALLSYMS:
        return (reading->profile.kallsyms = existing(reading, "--kallsyms", optarg));
    case 'p':
    case FLAG_PID:
        return (report->selection.pids = optarg);
    case FLAG_THREAD:
        return (report->selection.thread = optarg);
    case FLAG_TIME:
        return (report->selection.time = optarg);
    case 'e':
    case FLAG_EVENT:
        return (report->selection.event = optarg);
    case FLAG_WEIGHT:
        report->selection.weighs_period = !strcasecmp(optarg, "period");
        if (!report->selection.weighs_period && strcasecmp(optarg, "samples") != 0)
            cli_usage_error(reading->command, "--weight takes \"samples\" or \"period\", not \"%s\"", optarg);
        return true;
    case FLAG_DURING:
        if (strcasecmp(optarg, "gc") != 0 && strcasecmp(optarg, "contention") != 0)
            cli_usage_error(reading->command, "--during takes \"gc\" or \"contention\", not \"%s\"", optarg);
        report->selection.during = strcasecmp(optarg, "gc") ? SPAN_CONTENTION : SPAN_GC;
        return true;
    case FLAG_NO_INLINE:
        return report->omits_inlined = true;
    case FLAG_BY_THREAD:
        return report->by_thread = true;
    case FLAG_SIGNATURES:
        return report->has_signatures = true;
    case FLAG_LINES:
        return report->has_lines = true;
    default:
        return false;
    }
}

int reading_next_flag(struct reading *reading, int argc, char **argv, const char *letters, const struct option *names) {
    int flag;
    while ((flag = cli_next_flag(reading->command, argc, argv, letters, names)) != -1)
        if (!take_flag(reading, flag))
            return flag;
    if (optind < argc)
        cli_usage_error(reading->command, "unexpected \"%s\"; name the recording with -i", argv[optind]);
    struct error error;
    if (!selection_check(&reading->report.selection, &error))
        cli_usage_error(reading->command, "%s", error.text);
    return -1;
}

bool reading_check_output(const struct profile *profile, const char *path, struct error *error) {
    const char *output = strcmp(path, "-") ? path : "/dev/stdout";
    bool is_input = profile->options.kallsyms && file_is_same(output, profile->options.kallsyms);
    is_input |= !strcmp(profile->options.input, "-") && strcmp(path, "-") != 0 && file_is_same(output, "/dev/stdin");
    vector_for_each (part, &profile->file.parts) {
        is_input |= file_is_same(output, part->path);
    }
    vector_for_each (process, &profile->processes.list) {
        vector_for_each (dump, &(*process)->dumps) {
            is_input |= file_is_same(output, (*dump)->path) || file_is_same(output, (*dump)->sidecar_path);
        }
    }
    return !is_input || error_set(error, "%s is an input, and would be lost; name another file with -o", path);
}

void reading_print_warnings(struct profile *profile) {
    enum { MOST = 20 };
    progress_clear();
    const struct pool *warnings = profile_warnings(profile);
    for (uint32_t i = 0; i < warnings->entries.count && i < MOST; i++)
        cli_message("warning: %s", pool_text(warnings, i));
    if (warnings->entries.count > MOST)
        cli_message("and %zu more warnings", warnings->entries.count - MOST);
}

int reading_run(const struct reading *reading, reading_writer *writer, void *argument) {
    struct error error;
    AUTO(profile) struct profile *profile = profile_create(&reading->profile, &error);
    AUTO(output) struct output output = {0};
    bool is_done = profile && reading_check_output(profile, reading->output, &error) &&
                   output_init(&output, reading->output, &error) &&
                   writer(output.stream, profile, reading, argument, &error) && output_commit(&output, &error);
    progress_clear();
    if (!is_done)
        return cli_fail(&error);
    reading_print_warnings(profile);
    return EXIT_SUCCESS;
}

void reading_refuse_terminal(const struct reading *reading) {
    if (!strcmp(reading->output, "-") && isatty(STDOUT_FILENO))
        cli_usage_error(reading->command, "the result is not for a terminal; name a file with -o");
}

int reading_announce(const struct reading *reading, int exit_code) {
    if (exit_code == EXIT_SUCCESS && strcmp(reading->output, "-") != 0)
        cli_message("wrote %s", reading->output);
    return exit_code;
}
