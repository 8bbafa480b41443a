/* Of perf's syntax it knows only where an event ends. */
#include "capture/event_list.h"

#include <ctype.h>
#include <strings.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "capture/perf/perf_plan.h"
#include "format/agent_options.h"

static const struct {
    const char *name;
    bool takes_interval;
} own_events[OWN_EVENT_COUNT] = {
    [OWN_EVENT_CPU] = {"cpu", false},    [OWN_EVENT_WALL] = {"wall", true},  [OWN_EVENT_LOCK] = {"lock", false},
    [OWN_EVENT_ALLOC] = {"alloc", true}, [OWN_EVENT_LIVE] = {"live", false},
};

void event_list_deinit(struct event_list *list) {
    buffer_deinit(&list->names);
    buffer_deinit(&list->perf_names);
    for (size_t i = 0; i < OWN_EVENT_COUNT; i++)
        free(list->intervals[i]);
    *list = (struct event_list){0};
}

/* The caller frees it. */
static char *copy_trimmed(const char *text, size_t length) {
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    while (length && isspace((unsigned char)*text)) {
        text++;
        length--;
    }
    return must(strndup(text, length));
}

/* The slash of a breakpoint, as in "mem:0x1000/8:w", comes before a length and is never closed. */
static bool opens_terms(const char *slash) {
    return !isdigit((unsigned char)slash[1]) && strchr(slash + 1, '/');
}

/* Up to the first comma that is neither in a group, "{a,b}", nor among an event's terms, "name/a,b/". */
static size_t length_of_event(const char *text) {
    const char *at = text;
    for (bool is_in_group = false; *at && (*at != ',' || is_in_group); at++) {
        if (*at == '/' && opens_terms(at))
            at = strchr(at + 1, '/');
        else if (*at == '{' || *at == '}')
            is_in_group = *at == '{';
    }
    return (size_t)(at - text);
}

/* Whether the text, up to any "=", is this name. */
static bool has_name(const char *text, const char *name) {
    AUTO_FREE char *given = copy_trimmed(text, strcspn(text, "="));
    return !strcasecmp(given, name);
}

/* OWN_EVENT_COUNT if it is none of ours. */
static enum own_event find_own(const char *text) {
    enum own_event event = 0;
    while (event < OWN_EVENT_COUNT && !has_name(text, own_events[event].name))
        event++;
    return event;
}

static void append_name(struct buffer *names, const char *name) {
    buffer_printf(names, "%s%s", names->size ? "," : "", name);
}

static void add_own(struct event_list *list, enum own_event event) {
    if (!list->has[event])
        append_name(&list->names, own_events[event].name);
    list->has[event] = true;
}

static bool measures_cpu(const char *text) {
    static const char *const names[] = {"cycles", "cpu-cycles", "cpu-clock", "task-clock"};
    size_t length = strcspn(text, ":/");
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (strlen(names[i]) == length && !strncmp(text, names[i], length))
            return true;
    return false;
}

static void add_perfs(struct event_list *list, const char *text) {
    append_name(&list->names, text);
    append_name(&list->perf_names, text);
    list->perf_measures_cpu |= measures_cpu(text);
}

static void append_option(struct buffer *out, enum own_event event, const char *interval) {
    buffer_printf(out, ",%s%s", own_events[event].name, interval ? "=" : "");
    if (interval)
        agent_options_append_value(out, interval);
}

static bool set_interval(struct event_list *list, enum own_event event, const char *text, struct error *error) {
    free(list->intervals[event]);
    list->intervals[event] = copy_trimmed(text, strlen(text));
    AUTO(buffer) struct buffer option = {0};
    append_option(&option, event, list->intervals[event]);
    AUTO(agent_options) struct agent_options parsed;
    return agent_options_init(&parsed, buffer_text(&option), error);
}

static bool add_one(struct event_list *list, const char *text, struct error *error) {
    if (has_name(text, "lock-holder"))
        return error_set(error, "lock-holder is recorded with \"lock\"; give that");
    bool is_all = has_name(text, "all");
    enum own_event event = find_own(text);
    if (!is_all && event == OWN_EVENT_COUNT) {
        add_perfs(list, text);
        return true;
    }
    const char *equals = strchr(text, '=');
    if (equals && (is_all || !own_events[event].takes_interval))
        return error_set(error, "\"%.100s\" is wrong: only wall and alloc take a value, as in wall=10ms and alloc=64K",
                         text);
    for (enum own_event each = 0; each < OWN_EVENT_COUNT; each++)
        if (is_all || each == event)
            add_own(list, each);
    if (equals)
        return set_interval(list, event, equals + 1, error);
    return true;
}

bool event_list_add(struct event_list *list, const char *text, struct error *error) {
    bool has_any = false;
    while (*text) {
        size_t length = length_of_event(text);
        AUTO_FREE char *event = copy_trimmed(text, length);
        text += length + (text[length] == ',');
        if (!*event)
            continue;
        if (!add_one(list, event, error))
            return false;
        has_any = true;
    }
    if (!has_any)
        return error_set(error, "name an event: cpu, wall, lock, alloc, live, all, or one of \"perf list\"");
    return true;
}

void event_list_add_agent_options(struct event_list *list, const char *options) {
    AUTO_FREE char *copy = must(strdup(options));
    for (char *rest = copy; rest;) {
        enum own_event event = find_own(strsep(&rest, ","));
        if (event != OWN_EVENT_CPU && event != OWN_EVENT_COUNT)
            add_own(list, event);
    }
}

bool event_list_needs_agent(const struct event_list *list) {
    for (enum own_event event = OWN_EVENT_WALL; event < OWN_EVENT_COUNT; event++)
        if (list->has[event])
            return true;
    return false;
}

bool event_list_needs_default(const struct event_list *list) {
    bool wants_cpu = list->has[OWN_EVENT_CPU] || event_list_needs_agent(list) || !list->perf_names.size;
    return wants_cpu && !list->perf_measures_cpu;
}

void event_list_append_options(const struct event_list *list, bool uses_perf, bool copies_stacks, struct buffer *out) {
    buffer_append_text(out, "quiet");
    if (PERF_PLAN_KNOWS_FRAMES && uses_perf)
        buffer_append_text(out, copies_stacks ? ",unwind" : ",interpreter");
    else
        buffer_append_text(out, ",pauses"); /* which the other two imply */
    for (enum own_event event = OWN_EVENT_WALL; event < OWN_EVENT_COUNT; event++)
        if (list->has[event])
            append_option(out, event, list->intervals[event]);
}
