/* perf-jvm record: flags, and the summary. */
#include "cli/record.h"

#include <strings.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/progress.h"
#include "cli/reading.h"
#include "format/agent_options.h"
#include "report/summary.h"

enum { FLAG_STACKS = FLAG_OWN, FLAG_AGENT, FLAG_PERF_ARGUMENT };

void record_append_agent_options(struct buffer *out, const struct recording *record, const struct sampler *sampler) {
    buffer_append_text(out, record->sampler.copies_stacks ? "quiet,unwind"
                            : SAMPLER_KNOWS_FRAMES        ? "quiet,interpreter"
                                                          : "quiet");
    if (sampler->event) {
        const char *parts[] = {sampler->control, sampler->acknowledgements, sampler->event};
        for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
            buffer_append_text(out, i ? "+" : ",control=");
            agent_options_append_value(out, parts[i]);
        }
    }
    if (*record->agent_options)
        buffer_printf(out, ",%s", record->agent_options);
}

static double parse_seconds(const struct command *command, const char *text) {
    char *unit;
    double seconds = strtod(text, &unit);
    if (!strcasecmp(unit, "m"))
        seconds *= 60;
    else if (*unit && strcasecmp(unit, "s") != 0)
        seconds = 0;
    if (!(seconds > 0 && seconds < 1e9))
        cli_usage_error(command, "-d takes a time such as 30, 0.5 or 2m, not \"%s\"", text);
    return seconds;
}

static void take_flag(const struct command *command, struct recording *record, struct buffer *agent_options, int flag) {
    switch (flag) {
    case 'o':
        record->sampler.output = optarg;
        break;
    case 'F':
        if (strcmp(optarg, "max") != 0 && (optarg[strspn(optarg, "0123456789")] || !strtol(optarg, NULL, 10)))
            cli_usage_error(command, "-F takes samples per second, such as 999, not \"%s\"", optarg);
        record->sampler.rate = optarg;
        break;
    case 'e':
        record->sampler.event = optarg;
        break;
    case 'a':
        record->sampler.is_system_wide = true;
        break;
    case 'p':
        record->pid = cli_parse_pid(command, optarg);
        break;
    case 'd':
        record->seconds = parse_seconds(command, optarg);
        break;
    case FLAG_STACKS:
        if (strcasecmp(optarg, "fp") != 0 && strcasecmp(optarg, "dwarf") != 0)
            cli_usage_error(command, "--stacks takes \"fp\" or \"dwarf\", not \"%s\"", optarg);
        record->stacks = strcasecmp(optarg, "fp") ? STACKS_DWARF : STACKS_FRAME_POINTERS;
        break;
    case FLAG_AGENT:
        buffer_printf(agent_options, "%s%s", agent_options->size ? "," : "", optarg);
        break;
    case FLAG_PERF_ARGUMENT:
        vector_push(&record->sampler.perf_arguments, optarg);
        break;
    default: /* -g, out of habit */
        break;
    }
}

static void check_flags(const struct command *command, struct recording *record) {
    if (!record->command == !record->pid)
        cli_usage_error(command, "give either a command to run, after \"--\", or a running JVM with -p");
    if (record->command && record->seconds > 0)
        cli_usage_error(command, "-d is for -p; a command is recorded until it ends");
    if (record->stacks == STACKS_DWARF && !SAMPLER_KNOWS_FRAMES)
        cli_usage_error(command, "--stacks dwarf works on x86-64 only");
    /* A folder is a recording only if perf record --threads made it. */
    struct stat status;
    AUTO_FREE char *header = must_format("%s/data", record->sampler.output);
    bool is_special = !stat(record->sampler.output, &status) && !S_ISREG(status.st_mode) && access(header, F_OK);
    if (is_special || !strcmp(record->sampler.output, "-"))
        cli_usage_error(command, "-o takes a file's name, because the agent's files go beside it, in FILE.jvm/");
    AUTO(agent_options) struct agent_options options;
    struct error error;
    if (!agent_options_init(&options, record->agent_options, &error))
        cli_usage_error(command, "--agent: %s", error.text);
    if (options.detach || options.resumed)
        cli_usage_error(command, "--agent: use \"perf-jvm detach\" or \"perf-jvm resume\"");
    record->names_dir = options.dir;
    record->sampler.starts_paused = options.points[POINT_START].kind;
    record->sampler.is_controlled = options.points[POINT_START].kind || options.points[POINT_STOP].kind;
    if (record->pid && record->sampler.is_controlled)
        cli_usage_error(command, "--agent: start= and stop= need the JVM to be started by perf-jvm record, not -p");
}

static bool has_jvm(const struct profile *profile) {
    vector_for_each (process, &profile->processes.list) {
        if ((*process)->is_jvm)
            return true;
    }
    return false;
}

static void summarize(const struct recording *record) {
    const char *path = record->sampler.output;
    struct error error;
    AUTO(profile)
    struct profile *profile =
        profile_create(&(struct profile_options){.input = path, .progress = progress_show}, &error);
    if (!profile) {
        cli_fail(&error);
        return;
    }
    summary_write(stderr, profile);
    reading_print_warnings(profile);
    if (!has_jvm(profile))
        cli_message(
            "warning: the command started no JVM; if it hands its work to one that is already running, such as a "
            "build daemon or a container, record that with \"perf-jvm record -p PID\"");
    AUTO(buffer) struct buffer next = {0};
    if (strcmp(path, "perf.data") != 0) {
        buffer_append_text(&next, " -i ");
        text_append_shell_word(&next, path);
    }
    cli_message("for a flame graph, run: perf-jvm flame%s", buffer_text(&next));
}

static int run(const struct command *command, int argc, char **argv) {
    static const struct option names[] = {
        {"output", required_argument, NULL, 'o'},
        {"freq", required_argument, NULL, 'F'},
        {"event", required_argument, NULL, 'e'},
        {"pid", required_argument, NULL, 'p'},
        {"all-cpus", no_argument, NULL, 'a'},
        {"stacks", required_argument, NULL, FLAG_STACKS},
        {"agent", required_argument, NULL, FLAG_AGENT},
        {"perf-arg", required_argument, NULL, FLAG_PERF_ARGUMENT},
        {0},
    };
    struct recording record = {.sampler.output = "perf.data"};
    AUTO(buffer) struct buffer agent_options = {0};
    for (int flag; (flag = cli_next_flag(command, argc, argv, "+o:F:e:ap:d:g", names)) != -1;)
        take_flag(command, &record, &agent_options, flag);
    AUTO_FREE void *perf_arguments = record.sampler.perf_arguments.items;
    record.agent_options = buffer_text(&agent_options);
    record.command = optind < argc ? argv + optind : NULL;
    check_flags(command, &record);

    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD};
    sigemptyset(&record.signals);
    for (size_t i = 0; i < ARRAY_LENGTH(signals); i++)
        sigaddset(&record.signals, signals[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &record.signals, &record.original_mask);
    struct error error;
    int exit_code = EXIT_SUCCESS;
    bool is_done = record.command ? record_command(&record, &exit_code, &error) : record_running(&record, &error);
    if (!is_done)
        cli_fail(&error);
    /* A second Ctrl-C that came meanwhile is spent; a later one may end the summary. */
    while (sigtimedwait(&record.signals, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &record.original_mask, NULL);
    if (record.has_recorded)
        summarize(&record);
    return is_done || exit_code ? exit_code : EXIT_FAILURE;
}

const struct command record_subcommand = {
    "record",
    "Profile a command, or a running JVM, with perf and the agent",
    "record [FLAGS] -- COMMAND...\n"
    "       perf-jvm record [FLAGS] -p PID [-d SECONDS]\n"
    "Runs \"perf record\" with the right flags, and with the agent in every JVM that the command starts, or attaches "
    "to\n"
    "a running JVM. The agent's files go to FILE.jvm/. Exits with the command's status.\n\n"
    "  -o FILE             The recording (default perf.data); an earlier one is kept as FILE.old\n"
    "  -F HZ               Samples per second (default 999, or 199 with --stacks dwarf)\n"
    "  -e EVENT            What to sample (default cycles, or cpu-clock where there is no PMU)\n"
    "  -a                  Record the whole system\n"
    "  -p PID              Record this running JVM, until Ctrl-C\n"
    "  -d SECONDS          With -p: stop after this time\n"
    "  --stacks fp|dwarf   Follow frame pointers, or copy stacks and leave the JVM's flags alone. With -p, the "
    "default\n"
    "                      is dwarf if the JVM keeps no frame pointers\n"
    "  --agent OPTIONS     More options for the agent\n"
    "  --perf-arg ARG      One more argument for perf record; may be repeated\n",
    run,
};
