/* Checks what can be checked before perf or a JVM is involved. */
#include "cli/sampling_flags.h"

#include <strings.h>

#include "base/cleanup.h"
#include "base/text.h"

void sampling_flags_set_rate(const struct command *command, struct perf_request *perf, const char *text) {
    if (strcmp(text, "max") != 0 && (text[strspn(text, "0123456789")] || !strtol(text, NULL, 10)))
        cli_usage_error(command, "-F takes samples per second, such as 999, not \"%s\"", text);
    perf->rate = text;
}

void sampling_flags_add_events(const struct command *command, struct event_list *events, const char *text) {
    struct error error;
    if (!event_list_add(events, text, &error))
        cli_usage_error(command, "-e: %s", error.text);
}

void sampling_flags_settle(struct event_list *events, const char *agent_options, struct perf_request *perf) {
    event_list_add_agent_options(events, agent_options);
    perf->events = events->perf_names.size ? must_text(&events->perf_names) : NULL;
    perf->has_default_event = event_list_needs_default(events);
}

double sampling_flags_parse_time(const char *text, double plain_unit) {
    const struct {
        const char *name;
        double seconds;
    } units[] = {{"", plain_unit}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}, {"w", 7 * 86400}};
    AUTO_FREE char *copy = must(strdup(text));
    char *rest;
    double count = strtod(copy, &rest);
    const char *unit = text_trim(rest);
    for (size_t i = 0; i < ARRAY_LENGTH(units); i++) {
        double seconds = count * units[i].seconds;
        if (!strcasecmp(unit, units[i].name) && seconds > 0 && seconds < 1e9)
            return seconds;
    }
    return 0;
}
