/* perf-jvm record: flags, and the summary. */
#include <strings.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "capture/launch.h"
#include "capture/running.h"
#include "cli/progress.h"
#include "cli/reading.h"
#include "cli/sampling_flags.h"
#include "cli/target.h"
#include "cli/terminal.h"
#include "format/agent_options.h"
#include "report/flame.h"
#include "report/summary.h"

enum { FLAG_STACKS = FLAG_OWN, FLAG_AGENT, FLAG_PERF_ARGUMENT, FLAG_FLAME };

struct request {
    struct recorder_options options;
    struct event_list events;
    char **command;     /* NULL for a running JVM */
    const char *target; /* the running JVM, as it was typed */
    const char *page;   /* the file for --flame, or NULL */
    pid_t pid;
    double seconds; /* 0 for no limit */
};

static double parse_seconds(const struct command *command, const char *text) {
    double seconds = sampling_flags_parse_time(text, 1);
    if (!(seconds > 0))
        cli_usage_error(command, "-d takes a time such as 30, 0.5 or 2m, not \"%s\"", text);
    return seconds;
}

static void take_flag(const struct command *command, struct request *request, struct buffer *agent_options, int flag) {
    struct recorder_options *options = &request->options;
    switch (flag) {
    case 'o':
        options->output = optarg;
        break;
    case 'F':
        sampling_flags_set_rate(command, &options->perf, optarg);
        break;
    case 'e':
        sampling_flags_add_events(command, &request->events, optarg);
        break;
    case 'a':
        options->perf.is_system_wide = true;
        break;
    case 'p':
        request->target = optarg;
        break;
    case 'd':
        request->seconds = parse_seconds(command, optarg);
        break;
    case FLAG_STACKS:
        if (strcasecmp(optarg, "fp") != 0 && strcasecmp(optarg, "dwarf") != 0)
            cli_usage_error(command, "--stacks takes \"fp\" or \"dwarf\", not \"%s\"", optarg);
        options->perf.stacks = strcasecmp(optarg, "fp") ? STACKS_DWARF : STACKS_FRAME_POINTERS;
        break;
    case FLAG_AGENT:
        buffer_printf(agent_options, "%s%s", agent_options->size ? "," : "", optarg);
        break;
    case FLAG_PERF_ARGUMENT:
        vector_push(&options->perf.arguments, optarg);
        break;
    case FLAG_FLAME:
        request->page = optarg ? optarg : "flame.html";
        break;
    default: /* -g, out of habit */
        break;
    }
}

static void check_flags(const struct command *command, struct request *request) {
    struct recorder_options *options = &request->options;
    if (!request->command == !request->target)
        cli_usage_error(command, "give either a command to run, after \"--\", or a running JVM with -p");
    if (request->command && request->seconds > 0)
        cli_usage_error(command, "-d is for -p; a command is recorded until it ends");
    if (options->perf.stacks == STACKS_DWARF && !PERF_PLAN_KNOWS_FRAMES)
        cli_usage_error(command, "--stacks dwarf works on x86-64 and arm64 only");
    /* A folder is a recording only if perf record --threads made it. */
    struct stat status;
    AUTO_FREE char *header = must_format("%s/data", options->output);
    bool is_special = !stat(options->output, &status) && !S_ISREG(status.st_mode) && access(header, F_OK);
    if (is_special || !strcmp(options->output, "-"))
        cli_usage_error(command, "-o takes a file's name, because the agent's files go beside it, in FILE.jvm/");
    if (request->page && (!*request->page || !strcmp(request->page, "-") || !strcmp(request->page, options->output)))
        cli_usage_error(command, "--flame= takes the name of a file other than the recording");
    AUTO(agent_options) struct agent_options agent;
    struct error error;
    if (!perf_plan_check_arguments(&options->perf, &error))
        cli_usage_error(command, "%s", error.text);
    if (!agent_options_init(&agent, options->agent_options, &error))
        cli_usage_error(command, "--agent: %s", error.text);
    if (agent.detach || agent.resumed)
        cli_usage_error(command, "--agent: use \"perf-jvm detach\" or \"perf-jvm resume\"");
    options->names_dir = agent.dir;
    options->starts_closed = agent.points[POINT_START].kind;
    options->is_gated = agent.points[POINT_START].kind || agent.points[POINT_STOP].kind;
    if (request->target && options->is_gated)
        cli_usage_error(command, "--agent: start= and stop= need the JVM to be started by perf-jvm record, not -p");
}

static void suggest_readers(const char *path, bool has_page) {
    AUTO(buffer) struct buffer next = {0};
    if (strcmp(path, "perf.data") != 0) {
        buffer_append_text(&next, " -i ");
        text_append_shell_word(&next, path);
    }
    cli_message("for more rows, run: perf-jvm report%s", buffer_text(&next));
    if (!has_page)
        cli_message("for a flame graph, run: perf-jvm flame%s", buffer_text(&next));
}

static bool write_page(FILE *out, struct profile *profile, const struct reading *reading, UNUSED void *argument,
                       struct error *error) {
    return flame_write(out, profile, NULL, &reading->report,
                       &(struct flame_options){.command = "perf-jvm record --flame"}, error);
}

/* Returns false if a page was asked for, and could not be written. */
static bool summarize(const char *path, const char *page) {
    struct error error;
    AUTO(profile)
    struct profile *profile =
        profile_create(&(struct profile_options){.input = path, .progress = progress_show}, &error);
    if (!profile) {
        cli_fail(&error);
        return !page;
    }
    struct screen screen = terminal_screen(STDERR_FILENO);
    summary_write(stderr, profile, &screen);
    struct reading reading = {.profile.input = path, .output = page};
    bool has_page = page && reading_write(&reading, profile, write_page, NULL, &error);
    reading_print_warnings(profile);
    if (!profile_outline(profile)->has_jvm)
        cli_message(
            "warning: the command started no JVM; if it hands its work to one that is already running, such as a "
            "build daemon or a container, record that with \"perf-jvm record -p PID\"");
    if (profile_outline(profile)->sample_count)
        suggest_readers(path, has_page);
    if (has_page)
        cli_message("wrote %s", page);
    else if (page)
        cli_fail(&error);
    return has_page || !page;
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

/* Returns the exit code. */
static int capture(struct recorder *recorder, const struct request *request) {
    struct error error;
    if (!request->command) {
        if (!running_record(recorder, request->pid, request->seconds, &error))
            return cli_fail(&error);
        return EXIT_SUCCESS;
    }
    int status = EXIT_SUCCESS;
    if (launch_check(recorder, request->command, &status, &error)) {
        warn_of_daemons(request->command);
        if (launch_record(recorder, request->command, &status, &error))
            return status;
    }
    cli_fail(&error);
    return status ? status : EXIT_FAILURE;
}

/* The same, for all the steps. */
static int record(const struct request *request) {
    struct error error;
    AUTO(recorder) struct recorder recorder;
    if (!recorder_init(&recorder, &request->options, &error))
        return cli_fail(&error);
    int exit_code = capture(&recorder, request);
    if (!recorder.has_recorded)
        return exit_code;
    if (!recorder_finish(&recorder, &error)) {
        cli_fail(&error);
        return exit_code ? exit_code : EXIT_FAILURE;
    }
    if (!summarize(request->options.output, request->page))
        return exit_code ? exit_code : EXIT_FAILURE;
    return exit_code;
}

static int run(const struct command *command, int argc, char **argv) {
    static const struct option names[] = {
        {"output", required_argument, NULL, 'o'},       {"freq", required_argument, NULL, 'F'},
        {"event", required_argument, NULL, 'e'},        {"pid", required_argument, NULL, 'p'},
        {"all-cpus", no_argument, NULL, 'a'},           {"stacks", required_argument, NULL, FLAG_STACKS},
        {"agent", required_argument, NULL, FLAG_AGENT}, {"perf-arg", required_argument, NULL, FLAG_PERF_ARGUMENT},
        {"flame", optional_argument, NULL, FLAG_FLAME}, {0},
    };
    struct request request = {.options = {.output = "perf.data", .notify = cli_message, .progress = progress_show}};
    struct recorder_options *options = &request.options;
    AUTO(buffer) struct buffer agent_options = {0};
    for (int flag; (flag = cli_next_flag(command, argc, argv, "+o:F:e:ap:d:g", names)) != -1;)
        take_flag(command, &request, &agent_options, flag);
    AUTO_FREE void *perf_arguments = options->perf.arguments.items;
    options->agent_options = buffer_text(&agent_options);
    request.command = optind < argc ? argv + optind : NULL;
    options->events = &request.events;
    sampling_flags_settle(&request.events, options->agent_options, &options->perf);
    check_flags(command, &request);
    if (request.target)
        request.pid = target_find(command, request.target);
    int exit_code = record(&request);
    event_list_deinit(&request.events);
    return exit_code;
}

const struct command record_command = {
    "record",
    "Profile a command, or a running JVM, with perf and the agent",
    "record [FLAGS] -- COMMAND...\n"
    "       perf-jvm record [FLAGS] -p PID [-d SECONDS]\n"
    "Runs \"perf record\" with the right flags, and with the agent in every JVM that the command starts, or attaches "
    "to\n"
    "a running JVM. The agent's files go to FILE.jvm/. Exits with the command's status.\n\n"
    "  -o FILE             The recording (default perf.data); an earlier one is kept as FILE.old\n"
    "  -F HZ               Samples per second (default 999, less on over 8 processors; 199 with --stacks dwarf, and\n"
    "                      when -p copies stacks)\n"
    "  -e EVENT,...        What to sample; may be repeated. Each of these takes CPU samples too, where perf is "
    "allowed:\n"
    "                        cpu           cycles, or cpu-clock where there is no PMU (the default)\n"
    "                        wall[=TIME]   all of each thread's time, running or waiting, as in wall=10ms\n"
    "                        lock          waits for locks, and what their holders did meanwhile\n"
    "                        alloc[=SIZE]  allocated bytes, as in alloc=64K; from JDK 11\n"
    "                        live          allocated bytes that have survived a collection, and are still there\n"
    "                        all           all of these\n"
    "                      Any other name is one of perf's events\n"
    "  -a                  Record the whole system\n"
    "  -p PID              Record this running JVM, until Ctrl-C; its main class or jar will do for its pid\n"
    "  -d SECONDS          With -p: stop after this time\n"
    "  --stacks fp|dwarf   Follow frame pointers, or copy stacks and leave the JVM's flags alone. The default is\n"
    "                      dwarf, unless with -p the JVM keeps frame pointers\n"
    "  --flame[=FILE]      Also write the page, as \"perf-jvm flame\" does (default flame.html)\n"
    "  --agent OPTIONS     More options for the agent\n"
    "  --perf-arg ARG      One more argument for perf record; may be repeated\n",
    run,
};
