/* perf-jvm otlp. */
#include "report/otlp.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "capture/send/send.h"
#include "cli/reading.h"

enum { FLAG_ENDPOINT = FLAG_OWN, FLAG_LABEL, FLAG_RETRY_FOR };

struct exporting {
    struct reading reading; /* its output is NULL if no file is wanted */
    struct otlp_pairs labels;
    bool sends;
    struct endpoint endpoint;
    uint64_t retry_for; /* in nanoseconds */
    struct otlp_request request;
};

static void exporting_deinit(struct exporting *exporting) {
    otlp_pairs_deinit(&exporting->labels);
    endpoint_deinit(&exporting->endpoint);
    otlp_request_deinit(&exporting->request);
}

static uint64_t parse_seconds(const struct command *command, const char *text) {
    enum { MOST = 365 * 24 * 60 * 60 };
    char *end;
    double seconds = strtod(text, &end);
    if (end == text || end[strspn(end, TEXT_BLANKS)] || !(seconds >= 0 && seconds <= MOST))
        cli_usage_error(command, "--retry-for takes a number of seconds, not \"%s\"", text);
    return (uint64_t)(seconds * SECOND);
}

/* With -o alone nothing is sent, whatever the environment holds. */
static void choose_endpoint(struct exporting *exporting, char *flag) {
    const struct command *command = exporting->reading.command;
    if (!flag && exporting->reading.output)
        return;
    exporting->sends = true;
    if (!flag && !endpoint_is_in_environment())
        cli_usage_error(command, "name a file with -o, or a receiver with --endpoint or OTEL_EXPORTER_OTLP_ENDPOINT");
    struct error error;
    if (!endpoint_init(&exporting->endpoint, flag, &error))
        cli_usage_error(command, "%s", error.text);
}

/* The "-" hands over a word that is not a flag, which must not be quoted: it may be a URL with a password. */
static void read_flags(struct exporting *exporting, int argc, char **argv) {
    static const struct option names[] = {REPORT_FLAGS,
                                          {"endpoint", required_argument, NULL, FLAG_ENDPOINT},
                                          {"label", required_argument, NULL, FLAG_LABEL},
                                          {"retry-for", required_argument, NULL, FLAG_RETRY_FOR},
                                          {0}};
    const struct command *command = exporting->reading.command;
    char *endpoint = NULL;
    for (int flag; (flag = reading_next_flag(&exporting->reading, argc, argv, "-" REPORT_LETTERS, names)) != -1;) {
        switch (flag) {
        case FLAG_ENDPOINT:
            if (exporting->sends)
                cli_usage_error(command, "--endpoint may be given once");
            exporting->sends = true;
            endpoint = optarg;
            break;
        case FLAG_LABEL:
            if (!otlp_pairs_set_text(&exporting->labels, optarg))
                cli_usage_error(command, "--label takes KEY=VALUE, not \"%s\"", optarg);
            break;
        case FLAG_RETRY_FOR:
            exporting->retry_for = parse_seconds(command, optarg);
            break;
        default:
            cli_usage_error(command,
                            "a word follows no flag; name the recording with -i, and a receiver with --endpoint");
        }
    }
    choose_endpoint(exporting, endpoint);
    if (exporting->reading.output)
        reading_refuse_terminal(&exporting->reading);
}

static bool encode(struct exporting *exporting, struct profile *profile, struct error *error) {
    return otlp_encode(&exporting->request, profile, &exporting->reading.report, &exporting->labels, error);
}

static bool write_result(FILE *out, struct profile *profile, UNUSED const struct reading *reading, void *argument,
                         struct error *error) {
    struct exporting *exporting = argument;
    if (!encode(exporting, profile, error))
        return false;
    fwrite(exporting->request.bytes.data, 1, exporting->request.bytes.size, out);
    return true;
}

/* Returns the exit code. The profile is closed before anything is sent, which can take long. */
static int read_profile(struct exporting *exporting) {
    if (exporting->reading.output)
        return reading_announce(&exporting->reading, reading_run(&exporting->reading, write_result, exporting));
    struct error error;
    AUTO(profile) struct profile *profile = profile_create(&exporting->reading.profile, &error);
    if (!profile || !encode(exporting, profile, &error))
        return cli_fail(&error);
    reading_print_warnings(profile);
    return EXIT_SUCCESS;
}

/* The last try comes when the time is up, unless the receiver asked for a longer wait. */
static struct send_result send_with_retries(const struct exporting *exporting) {
    struct cursor request = cursor_over(exporting->request.bytes.data, exporting->request.bytes.size);
    uint64_t deadline = clock_now() + exporting->retry_for;
    for (unsigned failures = 1;; failures++) {
        struct send_result result = send_once(&exporting->endpoint, request);
        uint64_t now = clock_now();
        if (result.outcome != SEND_TRY_AGAIN || now + result.retry_after >= deadline)
            return result;
        uint64_t wait = send_backoff(failures, result.retry_after);
        if (wait > deadline - now)
            wait = deadline - now;
        cli_message("%s; trying again in %.1f s", result.text, (double)wait / SECOND);
        struct timespec pause = clock_timespec(wait);
        nanosleep(&pause, NULL);
    }
}

static int send_request(const struct exporting *exporting) {
    size_t count = exporting->request.profile_count;
    if (!count) {
        cli_message("sent nothing, since there are no samples");
        return EXIT_SUCCESS;
    }
    struct send_result result = send_with_retries(exporting);
    if (result.outcome == SEND_ACCEPTED) {
        if (*result.text)
            cli_message("warning: %s", result.text);
        cli_message("sent %zu profile%s to %s", count, count == 1 ? "" : "s", exporting->endpoint.url.address);
        return EXIT_SUCCESS;
    }
    if (result.outcome != SEND_TRY_AGAIN)
        cli_message("%s", result.text);
    else if (result.retry_after)
        cli_message("%s; giving up, since it asks for a wait of %.0f s, which --retry-for does not leave", result.text,
                    (double)result.retry_after / SECOND);
    else
        cli_message("%s; giving up, since the time of --retry-for is over", result.text);
    return EXIT_FAILURE;
}

static int run(const struct command *command, int argc, char **argv) {
    AUTO(exporting) struct exporting exporting = {.retry_for = 60 * SECOND};
    reading_init(&exporting.reading, command, NULL);
    read_flags(&exporting, argc, argv);
    struct error error;
    if (!otlp_resource_add_environment(&exporting.labels, &error))
        cli_usage_error(command, "%s", error.text);
    if (exporting.sends && !send_check(&error))
        return cli_fail(&error);
    int exit_code = read_profile(&exporting);
    if (exit_code != EXIT_SUCCESS || !exporting.sends)
        return exit_code;
    return send_request(&exporting);
}

const struct command otlp_command = {
    "otlp",
    "Write OpenTelemetry profiles, or send them to a Collector",
    "otlp -o FILE | --endpoint URL [FLAGS]\n"
    "Exports every event, or that of --event, as OTLP profiles, with a resource for each process.\n"
    "It reads OTEL_SERVICE_NAME, OTEL_RESOURCE_ATTRIBUTES, and OTEL_EXPORTER_OTLP_HEADERS and its like.\n\n"
    "  -o FILE             Write them as protobuf; - is standard output\n"
    "  --endpoint URL      Send them there, as in http://HOST:4318 (without -o: OTEL_EXPORTER_OTLP_ENDPOINT)\n"
    "  --label KEY=VALUE   An attribute of each resource, such as service.name=shop; may be repeated\n"
    "  --retry-for SECONDS How long to keep trying while the receiver is away (default 60)\n" REPORT_HELP,
    run,
};
