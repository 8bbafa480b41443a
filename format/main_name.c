/* The launcher joins the main class or jar and the arguments with spaces, and quotes nothing. */
#include "format/main_name.h"

#include <limits.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/text.h"

#define SOURCE_LAUNCHERS "jdk.compiler/com.sun.tools.javac.launcher."

/* With -jar the class path is the jar, as it was typed. */
static size_t measure_first_word(const char *command, const char *class_path) {
    size_t length = strlen(class_path);
    bool is_jar = length && !strncmp(command, class_path, length) && (!command[length] || command[length] == ' ');
    return is_jar ? length : strcspn(command, " ");
}

/* The fewest words that name a file; 0 if none do. */
static size_t measure_path(const char *words, bool (*is_file)(void *context, const char *path), void *context) {
    char path[PATH_MAX];
    for (size_t length = strcspn(words, " "); length < sizeof path; length += 1 + strcspn(words + length + 1, " ")) {
        snprintf(path, sizeof path, "%.*s", (int)length, words);
        if (is_file(context, path))
            return length;
        if (!words[length])
            break;
    }
    return 0;
}

void main_name_append(struct buffer *out, const char *command, const char *class_path,
                      bool (*is_file)(void *context, const char *path), void *context) {
    size_t length = measure_first_word(command, class_path);
    bool runs_source = !strncmp(command, SOURCE_LAUNCHERS, strlen(SOURCE_LAUNCHERS)) && command[length];
    size_t source_length = runs_source ? measure_path(command + length + 1, is_file, context) : 0;
    if (source_length)
        buffer_append(out, command + length + 1, source_length);
    else
        buffer_append(out, command, length);
}

bool main_name_is_plausible(const char *text) {
    return text[strspn(text, "0123456789+-.," TEXT_BLANKS)];
}

const char *main_name_short(const char *name) {
    const char *slash = strrchr(name, '/');
    return slash && slash[1] ? slash + 1 : name;
}

static bool is_extension(const char *ending) {
    static const char *const extensions[] = {".jar", ".war", ".ear", ".java"};
    for (size_t i = 0; i < ARRAY_LENGTH(extensions); i++)
        if (!strcmp(ending, extensions[i]))
            return true;
    return false;
}

bool main_name_matches(const char *glob, const char *name) {
    const char *short_name = main_name_short(name);
    if (text_matches(glob, name) || text_matches(glob, short_name))
        return true;
    const char *dot = strrchr(short_name, '.');
    if (!dot)
        return false;
    if (!is_extension(dot))
        return text_matches(glob, dot + 1);
    char stem[NAME_MAX + 1];
    snprintf(stem, sizeof stem, "%.*s", (int)(dot - short_name), short_name);
    return text_matches(glob, stem);
}
