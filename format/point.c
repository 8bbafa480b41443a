/* Parses a point. */
#include "format/point.h"

#include <string.h>
#include <strings.h>

#include "base/cleanup.h"

static const char *const kinds[] = {"",      "enter", "exit",  "line", "step",   "throw",
                                    "catch", "read",  "write", "load", "prepare"};

/* Cuts "MARK NUMBER" off the end. False if the mark is there with no number above 0. */
static bool cut_number(char *text, char mark, uint64_t *number) {
    char *found = strrchr(text, mark), *end;
    if (!found)
        return true;
    *found++ = 0;
    *number = strtoull(found, &end, 10);
    return *found >= '0' && *found <= '9' && !*end && *number;
}

static void use_dots(char *pattern) {
    for (char *slash = pattern; (slash = strchr(slash, '/'));)
        *slash = '.';
}

bool point_clean_member_pattern(char *pattern, struct error *error) {
    use_dots(pattern);
    if (strchr(pattern, '('))
        return error_set(error, "\"%.200s\" has parameters; leave them out, and all overloads are meant", pattern);
    return (strpbrk(pattern, ".*") && !strpbrk(pattern, ":#")) ||
           error_set(error, "\"%.200s\" is not a class and a member joined with a dot, such as java.util.HashMap.put",
                     pattern);
}

bool point_init(struct point *point, const char *text, struct error *error) {
    const char *colon = strchr(text, ':');
    *point = (struct point){.text = strdup(text), .pattern = strdup(colon ? colon + 1 : ""), .first = 1};
    if (!point->text || !point->pattern)
        return error_set(error, "out of memory");
    for (size_t i = 1; colon && i < ARRAY_LENGTH(kinds); i++)
        if (strlen(kinds[i]) == (size_t)(colon - text) && !strncasecmp(text, kinds[i], strlen(kinds[i])))
            point->kind = (enum point_kind)i;
    uint64_t line = 0;
    if (!point->kind || !cut_number(point->pattern, '@', &point->first) ||
        (point->kind == POINT_LINE && (!cut_number(point->pattern, ':', &line) || !line || line > UINT16_MAX)) ||
        !*point->pattern)
        return error_set(
            error,
            "a point is enter:METHOD, exit:METHOD, line:METHOD:LINE, step:METHOD, throw:CLASS, catch:CLASS, "
            "read:CLASS.FIELD, write:CLASS.FIELD, load:CLASS or prepare:CLASS, with @N to act from the Nth time on");
    point->line = (uint32_t)line;
    use_dots(point->pattern);
    return !(point_is_in_method(point) || point_is_field(point)) || point_clean_member_pattern(point->pattern, error);
}

void point_deinit(struct point *point) {
    free(point->text);
    free(point->pattern);
    *point = (struct point){0};
}
