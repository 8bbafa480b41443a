/* Parses "option,option=value". */
#include "format/agent_options.h"

#include <ctype.h>
#include <stddef.h>
#include <stdio.h>
#include <strings.h>

#include "base/cleanup.h"

struct option {
    const char *name;
    const char *value_name; /* NULL for a flag */
    size_t field;
    bool (*parse)(void *field, char *value, struct error *error);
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

#define FIELD(name) offsetof(struct agent_options, name)

static const struct option table[] = {
    {"dir", "PATH", FIELD(dir), parse_path}, {"names", "jvm", FIELD(jvm_names), parse_names},
    {"perfmap", NULL, FIELD(perfmap), NULL}, {"maxsize", "SIZE", FIELD(max_size), parse_size},
    {"quiet", NULL, FIELD(quiet), NULL},     {"detach", NULL, FIELD(detach), NULL},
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
    if (!value || !*value)
        return error_set(error, "option \"%s\" needs a value: %s=%s", option->name, option->name, option->value_name);
    char given[200];
    snprintf(given, sizeof given, "%s", value);
    struct error cause;
    return option->parse(field, value, &cause) ||
           error_set(error, "wrong option \"%s=%s\": %s", option->name, given, cause.text);
}

bool agent_options_init(struct agent_options *options, const char *text, struct error *error) {
    *options = (struct agent_options){0};
    AUTO_FREE char *copy = strdup(text ? text : "");
    if (!copy)
        return error_set(error, "out of memory");
    for (char *rest = copy; rest;)
        if (!parse_one(options, strsep(&rest, ","), error))
            return false;
    return true;
}

void agent_options_deinit(struct agent_options *options) {
    free(options->dir);
    *options = (struct agent_options){0};
}
