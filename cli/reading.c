/* The common course of fold, flame, pprof and inject. */
#include "cli/reading.h"

#include <signal.h>
#include <strings.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/heap.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "report/comparison.h"

void reading_init(struct reading *reading, const struct command *command, const char *default_output) {
    *reading = (struct reading){
        .command = command, .profile = {.input = "perf.data", .progress = progress_show}, .output = default_output};
}

static const char *existing(const struct reading *reading, const char *flag, const char *path) {
    if (access(path, R_OK))
        cli_usage_error(reading->command, "%s %s: %s", flag, path, strerror(errno));
    return path;
}

/* Whether it is the period. */
static bool parse_weight(const struct reading *reading, const char *text) {
    if (strcasecmp(text, "period") != 0 && strcasecmp(text, "samples") != 0)
        cli_usage_error(reading->command, "--weight takes \"samples\" or \"period\", not \"%s\"", text);
    return !strcasecmp(text, "period");
}

static const struct span_type *parse_span(const struct reading *reading, const char *text) {
    const struct span_type *type = span_type_named(text);
    if (!type)
        cli_usage_error(reading->command, "--during takes \"gc\" or \"contention\", not \"%s\"", text);
    return type;
}

static void add_glob(struct reading *reading, struct frame_glob glob) {
    struct frame_filter_options *frames = &reading->report.selection.frames;
    if (frames->glob_count == FRAME_FILTER_MOST_GLOBS)
        cli_usage_error(reading->command, "--include and --exclude may be given %d times in all",
                        FRAME_FILTER_MOST_GLOBS);
    frames->globs[frames->glob_count] = glob;
    frames->glob_count++;
}

static void add_input(struct reading *reading, const char *path) {
    if (reading->input_count == READING_MOST_INPUTS)
        cli_usage_error(reading->command, "-i may be given %d times; for more packs, name their folder",
                        READING_MOST_INPUTS);
    reading->inputs[reading->input_count] = path;
    reading->profile.input = reading->inputs[0];
    reading->profile.more_inputs = reading->inputs + 1;
    reading->profile.more_input_count = reading->input_count;
    reading->input_count++;
}

/* False for a flag of the command's own. */
static bool take_flag(struct reading *reading, int flag) {
    struct report_options *report = &reading->report;
    switch (flag) {
    case 'i':
        add_input(reading, optarg);
        break;
    case 'o':
        reading->output = optarg;
        break;
    case FLAG_BASE:
        reading->base = optarg;
        report->omits_pids = true;
        break;
    case FLAG_BASE_TIME:
        report->base_time = optarg;
        report->omits_pids = true;
        break;
    case FLAG_JIT_DIR:
        reading->profile.jit_dir = existing(reading, "--jit-dir", optarg);
        break;
    case FLAG_SYMFS:
        reading->profile.symfs = existing(reading, "--symfs", optarg);
        break;
    case FLAG_KALLSYMS:
        reading->profile.kallsyms = existing(reading, "--kallsyms", optarg);
        break;
    case 'p':
    case FLAG_PID:
        report->selection.pids = optarg;
        break;
    case FLAG_THREAD:
        report->selection.thread = optarg;
        break;
    case FLAG_TIME:
        report->selection.time = optarg;
        reading->profile.wanted_time = (struct wanted_time){time_choice_extent, optarg};
        break;
    case 'e':
    case FLAG_EVENT:
        report->selection.event = optarg;
        break;
    case FLAG_WEIGHT:
        report->selection.weighs_period = parse_weight(reading, optarg);
        report->selection.weighs_samples = !report->selection.weighs_period;
        break;
    case FLAG_DURING:
        report->selection.during = parse_span(reading, optarg);
        break;
    case FLAG_NO_INLINE:
        report->omits_inlined = true;
        break;
    case FLAG_INCLUDE:
    case FLAG_EXCLUDE:
        add_glob(reading, (struct frame_glob){optarg, flag == FLAG_EXCLUDE});
        break;
    case FLAG_JAVA_ONLY:
        report->selection.frames.is_java_only = true;
        break;
    case FLAG_BY_PROCESS:
        report->by_process = true;
        break;
    case FLAG_BY_THREAD:
        report->by_thread = true;
        break;
    case FLAG_SIGNATURES:
        report->has_signatures = true;
        break;
    case FLAG_LINES:
        report->has_lines = true;
        break;
    default:
        return false;
    }
    return true;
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
    if (!selection_check(&(struct selection_options){.time = reading->report.base_time}, &error))
        cli_usage_error(reading->command, "--base-time is as for %s", error.text);
    reading->report.is_own_base = reading->report.base_time && !reading->base;
    if (reading->report.is_own_base && !strcmp(reading->profile.input, "-"))
        cli_usage_error(reading->command, "--base-time reads the input twice, so that cannot be standard input");
    return -1;
}

bool reading_check_output(const struct reading *reading, const struct profile *profile, struct error *error) {
    bool is_stdout = !strcmp(reading->output, "-");
    bool is_stdin = !strcmp(reading->profile.input, "-") && !is_stdout && file_is_same(reading->output, "/dev/stdin");
    if (is_stdin || profile_reads_file(profile, is_stdout ? "/dev/stdout" : reading->output))
        return error_set(error, "%s is an input, and would be lost; name another file with -o", reading->output);
    return true;
}

void reading_print_warnings(const struct profile *profile) {
    enum { MOST = 20 };
    progress_clear();
    size_t count = profile_warning_count(profile);
    for (size_t i = 0; i < count && i < MOST; i++)
        cli_message("warning: %s", profile_warning(profile, i));
    if (count > MOST)
        cli_message("and %zu more warnings", count - MOST);
}

bool reading_write(const struct reading *reading, struct profile *profile, reading_writer *writer, void *argument,
                   struct error *error) {
    if (!reading_check_output(reading, profile, error))
        return false;
    AUTO(output) struct output output;
    if (!output_init(&output, reading->output, error))
        return false;
    if (!writer(output.stream, profile, reading, argument, error))
        return false;
    return output_commit(&output, error);
}

int reading_run(const struct reading *reading, reading_writer *writer, void *argument) {
    heap_prefer_huge_pages();
    struct error error;
    AUTO(profile) struct profile *profile = profile_create(&reading->profile, &error);
    if (!profile || !reading_write(reading, profile, writer, argument, &error))
        return cli_fail(&error);
    reading_print_warnings(profile);
    return EXIT_SUCCESS;
}

struct comparing {
    reading_comparer *comparer;
    void *argument;
};

static bool write_comparison(FILE *out, struct profile *profile, const struct reading *reading, void *argument,
                             struct error *error) {
    const struct comparing *comparing = argument;
    const char *time = reading->report.base_time;
    if (!reading->base && !time)
        return comparing->comparer(out, profile, NULL, reading, comparing->argument, error);
    struct profile_options options = reading->profile;
    if (reading->base) {
        options.input = reading->base;
        options.more_input_count = 0;
    }
    options.wanted_time = (struct wanted_time){time ? time_choice_extent : NULL, time};
    AUTO(profile) struct profile *base = profile_create(&options, error);
    if (!base || !reading_check_output(reading, base, error))
        return false;
    comparison_match_cpu(profile, base, reading->report.selection.event);
    if (!comparing->comparer(out, profile, base, reading, comparing->argument, error))
        return false;
    for (size_t i = 0; i < profile_warning_count(base); i++)
        profile_warn(profile, "in the base: %s", profile_warning(base, i));
    return true;
}

int reading_compare(const struct reading *reading, reading_comparer *comparer, void *argument) {
    return reading_run(reading, write_comparison, &(struct comparing){comparer, argument});
}

struct screen reading_screen(const struct reading *reading) {
    if (strcmp(reading->output, "-") != 0)
        return (struct screen){0};
    signal(SIGPIPE, SIG_DFL);
    return terminal_screen(STDOUT_FILENO);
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
