/* Parses "option,option=value". */
#include "format/agent_options.h"

#include <ctype.h>
#include <stddef.h>
#include <stdio.h>
#include <strings.h>

#include "base/cleanup.h"
#include "base/clock.h"

struct option {
    const char *name;
    const char *value_name; /* NULL for a flag */
    size_t field;
    bool (*parse)(void *field, char *value, struct error *error);
    const char *usual_value; /* NULL if it needs one */
};

static const struct escape {
    char plain;
    const char *escaped;
} escapes[] = {{',', "%2C"}, {'+', "%2B"}, {'%', "%25"}};

void agent_options_append_value(struct buffer *out, const char *value) {
    for (; *value; value++) {
        size_t i = 0;
        while (i < ARRAY_LENGTH(escapes) && escapes[i].plain != *value)
            i++;
        if (i < ARRAY_LENGTH(escapes))
            buffer_append_text(out, escapes[i].escaped);
        else
            buffer_append(out, value, 1);
    }
}

static char *unescape(char *text) {
    char *out = text;
    for (const char *at = text; *at; out++) {
        size_t i = 0;
        while (i < ARRAY_LENGTH(escapes) && strncasecmp(at, escapes[i].escaped, 3) != 0)
            i++;
        *out = *(i < ARRAY_LENGTH(escapes) ? &escapes[i].plain : at);
        at += i < ARRAY_LENGTH(escapes) ? 3 : 1;
    }
    *out = 0;
    return text;
}

static char *trim(char *text) {
    char *end = text + strlen(text);
    while (end > text && isspace((unsigned char)end[-1]))
        *--end = 0;
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

static bool parse_path(void *field, char *value, struct error *error) {
    /* A shell leaves a tilde inside an argument as it is. */
    const char *home = value[0] == '~' && (value[1] == '/' || !value[1]) ? getenv("HOME") : NULL;
    char *path;
    if (asprintf(&path, "%s%s", home ? home : "", unescape(value + (home != NULL))) < 0)
        return error_set(error, "out of memory");
    free(*(char **)field);
    *(char **)field = path;
    return true;
}

static bool parse_names(void *field, char *value, struct error *error) {
    *(bool *)field = true;
    return !strcasecmp(value, "jvm") || error_set(error, "the only value is \"jvm\"");
}

static bool parse_size(void *field, char *value, struct error *error) {
    static const char units[] = "KMGT";
    char *unit;
    uint64_t size = strtoull(value, &unit, 10);
    unit = trim(unit);
    const char *found = *unit ? strchr(units, toupper((unsigned char)*unit)) : NULL;
    unsigned shift = found ? 10 * (unsigned)(found - units + 1) : 0;
    unit += found != NULL;
    bool is_unit = !*unit || !strcasecmp(unit, "B") || (found && !strcasecmp(unit, "iB"));
    if (!isdigit((unsigned char)*value) || !is_unit || !size || size > (uint64_t)INT64_MAX >> shift)
        return error_set(error, "a size is a whole number above 0 with K, M, G or T, such as 512M");
    *(uint64_t *)field = size << shift;
    return true;
}

bool agent_options_parse_size(uint64_t *size, char *text, struct error *error) {
    return parse_size(size, trim(text), error);
}

static bool parse_allocation_interval(void *field, char *value, struct error *error) {
    bool is_size = parse_size(field, value, error);
    if (!is_size || *(uint64_t *)field > SAMPLING_LARGEST_ALLOC)
        return error_set(error, "give the bytes between samples, up to 1G, such as 512K");
    return true;
}

static bool parse_wall_interval(void *field, char *value, struct error *error) {
    static const struct {
        const char *name;
        uint64_t size;
    } units[] = {{"us", MICROSECOND}, {"ms", MILLISECOND}, {"s", SECOND}};
    char *unit;
    uint64_t count = strtoull(value, &unit, 10);
    unit = trim(unit);
    for (size_t i = 0; i < ARRAY_LENGTH(units) && isdigit((unsigned char)*value); i++) {
        bool is_in_range = count >= 1 && count <= SAMPLING_LONGEST_WALL / units[i].size &&
                           count * units[i].size >= SAMPLING_SHORTEST_WALL;
        if (is_in_range && !strcasecmp(unit, units[i].name)) {
            *(uint64_t *)field = count * units[i].size;
            return true;
        }
    }
    return error_set(error, "give the time between samples as a whole number with its unit, from 1ms to 10s");
}

static bool parse_text(void *field, char *value, struct error *error) {
    free(*(char **)field);
    *(char **)field = strdup(unescape(value));
    return *(char **)field || error_set(error, "out of memory");
}

static bool parse_events(void *field, char *value, struct error *error) {
    for (const char *name; value && *(name = trim(strsep(&value, "+")));) {
        uint32_t chosen = 0;
        AUTO(buffer) struct buffer valid = {0};
        for (size_t i = 0; i < EVENT_TYPE_COUNT; i++) {
            if (!strcasecmp(name, event_types[i].name) ||
                (!strcasecmp(name, "all") && event_types[i].cost == EVENT_CHEAP))
                chosen |= EVENT_BIT(i);
            buffer_printf(&valid, "%s, ", event_types[i].name);
        }
        if (!chosen)
            return error_set(error, "there is no event \"%.100s\"; the events are %sand all", name,
                             buffer_text(&valid));
        *(uint32_t *)field |= chosen;
    }
    return !value || error_set(error, "an event's name is missing");
}

/* Adds the items of "a+b" to a list of terminated strings. Returns how many it has then, or 0 if memory ran out. */
static size_t extend_list(char **list, char *value) {
    struct buffer items = {0};
    size_t count = 0;
    for (const char *item = *list; item && *item; item = strchr(item, 0) + 1, count++)
        buffer_append_string(&items, item);
    while (value) {
        const char *item = unescape(trim(strsep(&value, "+")));
        if (*item)
            buffer_append_string(&items, item);
        count += *item != 0;
    }
    buffer_append_byte(&items, 0);
    free(*list);
    *list = (char *)items.data;
    if (items.failed && items.data)
        **list = 0;
    return items.failed ? 0 : count;
}

/* Its field is the whole struct. */
static bool parse_counted(void *field, char *value, struct error *error) {
    struct agent_options *options = field;
    if (!strcasecmp(value, "all"))
        return options->counts_all = true;
    if (!extend_list(&options->counted, value))
        return error_set(error, "name a method, or \"all\"");
    for (char *pattern = options->counted; *pattern; pattern = strchr(pattern, 0) + 1)
        if (!point_clean_member_pattern(pattern, error))
            return false;
    return true;
}

static bool parse_control(void *field, char *value, struct error *error) {
    return extend_list(field, value) == 3 ||
           error_set(error, "give it once, with two FIFOs and perf's name for the event");
}

static bool parse_point(void *field, char *value, struct error *error) {
    if (((struct point *)field)->kind)
        return error_set(error, "this option can be given only once");
    return point_init(field, unescape(value), error);
}

#define FIELD(name) offsetof(struct agent_options, name)

static const struct option table[] = {
    {"dir", "PATH", FIELD(dir), parse_path, NULL},
    {"names", "jvm", FIELD(jvm_names), parse_names, NULL},
    {"perfmap", NULL, FIELD(perfmap), NULL, NULL},
    {"unwind", NULL, FIELD(unwind), NULL, NULL},
    {"interpreter", NULL, FIELD(interpreter), NULL, NULL},
    {"maxsize", "SIZE", FIELD(max_size), parse_size, NULL},
    {"quiet", NULL, FIELD(quiet), NULL, NULL},
    {"detach", NULL, FIELD(detach), NULL, NULL},
    {"events", "EVENT+...", FIELD(events), parse_events, NULL},
    {"log", NULL, FIELD(logs), NULL, NULL},
    {"thread", "GLOB", FIELD(thread), parse_text, NULL},
    {"count", "METHOD+...", 0, parse_counted, NULL},
    {"start", "POINT", FIELD(points[POINT_START]), parse_point, NULL},
    {"stop", "POINT", FIELD(points[POINT_STOP]), parse_point, NULL},
    {"control", "CTL+ACK+EVENT", FIELD(control), parse_control, NULL},
    {"hold", "POINT", FIELD(points[POINT_HOLD]), parse_point, NULL},
    {"resume", "THREAD", FIELD(resumed), parse_text, "*"},
    {"pauses", NULL, FIELD(pauses), NULL, NULL},
    {"wall", "TIME", FIELD(sampling.wall_interval), parse_wall_interval, "50ms"},
    {"lock", NULL, FIELD(sampling.has_holders), NULL, NULL},
    {"alloc", "SIZE", FIELD(sampling.alloc_interval), parse_allocation_interval, "512K"},
    {"live", NULL, FIELD(sampling.has_survivors), NULL, NULL},
    {"monitored", NULL, FIELD(sampling.keeps_thread), NULL, NULL},
};

static bool refuse_unknown(const char *name, struct error *error) {
    AUTO(buffer) struct buffer valid = {0};
    for (const struct option *option = table; option < table + ARRAY_LENGTH(table); option++) {
        buffer_printf(&valid, "%s%s", option == table ? "" : ", ", option->name);
        if (option->value_name)
            buffer_printf(&valid, "=%s", option->value_name);
    }
    return error_set(error, "unknown option \"%.200s\"; the options are %s", name, buffer_text(&valid));
}

static bool parse_one(struct agent_options *options, char *text, struct error *error) {
    const char *name = trim(strsep(&text, "="));
    char *value = text ? trim(text) : NULL;
    if (!*name && !value)
        return true;
    const struct option *option = table;
    while (strcasecmp(option->name, name) != 0)
        if (++option == table + ARRAY_LENGTH(table))
            return refuse_unknown(name, error);
    void *field = (char *)options + option->field;
    if (!option->value_name) {
        *(bool *)field = true;
        return !value || error_set(error, "option \"%s\" takes no value", option->name);
    }
    bool is_interval = field == &options->sampling.wall_interval || field == &options->sampling.alloc_interval;
    if (!value && is_interval && *(uint64_t *)field)
        return true;
    char usual[8];
    if (!value && option->usual_value) {
        snprintf(usual, sizeof usual, "%s", option->usual_value);
        value = usual;
    }
    if (!value || !*value)
        return error_set(error, "option \"%s\" needs a value: %s=%s", option->name, option->name, option->value_name);
    char given[200];
    snprintf(given, sizeof given, "%s", value);
    struct error cause;
    return option->parse(field, value, &cause) ||
           error_set(error, "wrong option \"%s=%s\": %s", option->name, given, cause.text);
}

static void add_implied(struct agent_options *options) {
    struct error ignored;
    if (options->sampling.has_holders)
        parse_one(options, (char[]){"wall"}, &ignored);
    if (options->sampling.has_survivors)
        parse_one(options, (char[]){"alloc"}, &ignored);
    options->pauses |= options->unwind || options->interpreter || sampling_wishes_any(&options->sampling);
}

bool agent_options_init(struct agent_options *options, const char *text, struct error *error) {
    *options = (struct agent_options){0};
    AUTO_FREE char *copy = strdup(text ? text : "");
    if (!copy || !(options->text = strdup(copy)))
        return error_set(error, "out of memory");
    for (char *rest = copy; rest;)
        if (!parse_one(options, strsep(&rest, ","), error))
            return false;
    add_implied(options);
    return !options->logs || options->events ||
           error_set(error, "option \"log\" prints events; choose some with events=");
}

void agent_options_deinit(struct agent_options *options) {
    char *owned[] = {options->dir,     options->resumed, options->thread,
                     options->counted, options->control, options->text};
    for (size_t i = 0; i < ARRAY_LENGTH(owned); i++)
        free(owned[i]);
    for (size_t i = 0; i < POINT_ACTION_COUNT; i++)
        point_deinit(&options->points[i]);
    *options = (struct agent_options){0};
}
