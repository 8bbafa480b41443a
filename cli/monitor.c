/* perf-jvm monitor: flags. */
#include "capture/monitor/monitor.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "capture/send/send.h"
#include "cli/sampling_flags.h"
#include "cli/target.h"
#include "format/agent_options.h"
#include "report/otlp.h"

enum { FLAG_DIR = 256, FLAG_MATCH, FLAG_EVERY, FLAG_KEEP, FLAG_MAX_SIZE, FLAG_ENDPOINT, FLAG_LABEL, FLAG_AGENT };

#define DAY (86400 * SECOND)

struct request {
    struct monitor_options options;
    struct event_list events;
    struct buffer agent_options;
    VECTOR(char *) targets; /* as they were typed */
    char *endpoint_flag;
    struct endpoint endpoint;
};

static void request_deinit(struct request *request) {
    free(request->options.pids.items);
    free(request->options.globs.items);
    otlp_pairs_deinit(&request->options.labels);
    event_list_deinit(&request->events);
    buffer_deinit(&request->agent_options);
    free(request->targets.items);
    endpoint_deinit(&request->endpoint);
}

static uint64_t parse_every(const struct command *command, const char *text) {
    uint64_t every = (uint64_t)(sampling_flags_parse_time(text, 1) * SECOND);
    if (every < SECOND || every > 3600 * SECOND)
        cli_usage_error(command, "--every takes a time from 1 second to an hour, such as 60 or 5m, not \"%s\"", text);
    return every;
}

/* A bare 7 is more likely meant as days than as seconds, and a wrong guess deletes packs. */
static uint64_t parse_keep(const struct command *command, const char *text) {
    double seconds = sampling_flags_parse_time(text, 0);
    if (!(seconds > 0))
        cli_usage_error(command, "--keep takes a time with its unit, such as 90m, 12h or 7d, not \"%s\"", text);
    return (uint64_t)(seconds * SECOND);
}

static uint64_t parse_max_size(const struct command *command, const char *text) {
    AUTO_FREE char *copy = must(strdup(text));
    uint64_t size;
    struct error error;
    if (!agent_options_parse_size(&size, copy, &error))
        cli_usage_error(command, "--max-size %s: %s", text, error.text);
    return size;
}

/* A word that follows no flag is not quoted: it may be a URL with a password. */
static void take_flag(const struct command *command, struct request *request, int flag) {
    struct monitor_options *options = &request->options;
    switch (flag) {
    case FLAG_DIR:
        options->folder = optarg;
        break;
    case 'p':
        for (char *rest = optarg; rest;)
            vector_push(&request->targets, strsep(&rest, ","));
        break;
    case FLAG_MATCH:
        vector_push(&options->globs, text_trim(optarg));
        break;
    case 'e':
        sampling_flags_add_events(command, &request->events, optarg);
        break;
    case 'F':
        sampling_flags_set_rate(command, &options->perf, optarg);
        break;
    case FLAG_EVERY:
        options->every = parse_every(command, optarg);
        break;
    case FLAG_KEEP:
        options->keep = parse_keep(command, optarg);
        break;
    case FLAG_MAX_SIZE:
        options->max_size = parse_max_size(command, optarg);
        break;
    case FLAG_ENDPOINT:
        if (request->endpoint_flag)
            cli_usage_error(command, "--endpoint may be given once");
        request->endpoint_flag = optarg;
        break;
    case FLAG_LABEL:
        if (!otlp_pairs_set_text(&options->labels, optarg))
            cli_usage_error(command, "--label takes KEY=VALUE, not \"%s\"", optarg);
        break;
    case FLAG_AGENT:
        buffer_printf(&request->agent_options, "%s%s", request->agent_options.size ? "," : "", optarg);
        break;
    default:
        cli_usage_error(command, "a word follows no flag; name the folder with --dir, and JVMs with -p or --match");
    }
}

static void check_agent_options(const struct command *command, const char *text) {
    AUTO(agent_options) struct agent_options agent;
    struct error error;
    if (!agent_options_init(&agent, text, &error))
        cli_usage_error(command, "--agent: %s", error.text);
    if (agent.detach || agent.resumed || agent.perfmap || agent_options_watch(&agent))
        cli_usage_error(command, "--agent: detach, resume, perfmap, events, counts and points are not for monitor");
}

static void settle(const struct command *command, struct request *request) {
    struct monitor_options *options = &request->options;
    struct error error;
    if (request->endpoint_flag || endpoint_is_in_environment()) {
        if (!endpoint_init(&request->endpoint, request->endpoint_flag, &error))
            cli_usage_error(command, "%s", error.text);
        options->endpoint = &request->endpoint;
    }
    if (!options->folder || !*options->folder)
        cli_usage_error(command, "name the folder for the packs with --dir");
    if (!otlp_resource_add_environment(&options->labels, &error))
        cli_usage_error(command, "%s", error.text);
    options->agent_options = must_text(&request->agent_options);
    check_agent_options(command, options->agent_options);
    sampling_flags_settle(&request->events, options->agent_options, &options->perf);
    options->events = &request->events;
    vector_for_each (target, &request->targets) {
        vector_push(&options->pids, target_find(command, *target));
    }
}

/* The pack holds the labels. */
static bool encode(struct profile *pack, struct buffer *bytes, struct error *error) {
    AUTO(otlp_request) struct otlp_request request = {0};
    if (!otlp_encode(&request, pack, &(struct report_options){0}, &(struct otlp_pairs){0}, error))
        return false;
    if (request.profile_count)
        buffer_append(bytes, request.bytes.data, request.bytes.size);
    must_succeed(!bytes->failed);
    return true;
}

static int run(const struct command *command, int argc, char **argv) {
    static const struct option names[] = {
        {"dir", required_argument, NULL, FLAG_DIR},
        {"pid", required_argument, NULL, 'p'},
        {"match", required_argument, NULL, FLAG_MATCH},
        {"event", required_argument, NULL, 'e'},
        {"freq", required_argument, NULL, 'F'},
        {"every", required_argument, NULL, FLAG_EVERY},
        {"keep", required_argument, NULL, FLAG_KEEP},
        {"max-size", required_argument, NULL, FLAG_MAX_SIZE},
        {"endpoint", required_argument, NULL, FLAG_ENDPOINT},
        {"label", required_argument, NULL, FLAG_LABEL},
        {"agent", required_argument, NULL, FLAG_AGENT},
        {0},
    };
    AUTO(request)
    struct request request = {.options = {.every = 60 * SECOND,
                                          .keep = 7 * DAY,
                                          .max_size = UINT64_C(2) << 30,
                                          .encode = encode,
                                          .notify = cli_message}};
    for (int flag; (flag = cli_next_flag(command, argc, argv, "-p:e:F:", names)) != -1;)
        take_flag(command, &request, flag);
    if (optind < argc)
        cli_usage_error(command, "it runs no command; start that, and name its JVM with -p or --match");
    settle(command, &request);
    struct error error;
    if (request.options.endpoint && !send_check(&error))
        return cli_fail(&error);
    if (!monitor_run(&request.options, &error))
        return cli_fail(&error);
    return EXIT_SUCCESS;
}

const struct command monitor_command = {
    "monitor",
    "Record the JVMs of this host without end, into a folder of packs",
    "monitor --dir DIR [FLAGS]\n"
    "Finds the JVMs that run here, and those that start later, and writes a pack for each JVM and period, until\n"
    "SIGTERM or Ctrl-C. Any reader takes the folder, as in: perf-jvm flame -i DIR --time 03:10,03:15\n\n"
    "  --dir DIR           The folder for the packs\n"
    "  -p PID              Only this JVM, and end when it has; may be repeated\n"
    "  --match GLOB        Only JVMs with such a main class or jar; may be repeated\n"
    "  -e EVENT,...        What to sample, as for record: cpu (the default), wall, lock, alloc, live or all\n"
    "  -F HZ               Samples per second (default 49)\n"
    "  --every TIME        The length of a period (default 60 seconds)\n"
    "  --keep TIME         Delete its own packs at this age (default 7d)\n"
    "  --max-size SIZE     Delete the oldest of them above this size in all (default 2G)\n"
    "  --endpoint URL      Also send each pack there, as otlp does (default OTEL_EXPORTER_OTLP_ENDPOINT, if it is "
    "set)\n"
    "  --label KEY=VALUE   An attribute of each JVM, such as deployment.environment.name=test; may be repeated\n"
    "  --agent OPTIONS     More options for the agent, such as dir=PATH\n",
    run,
};
