/* Turns a pid or a name into a pid. */
#include "cli/target.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "capture/jvm/census.h"
#include "format/main_name.h"

static pid_t parse_pid(const struct command *command, const char *text) {
    char *end;
    long pid = strtol(text, &end, 10);
    if (*end || pid <= 0 || pid > INT32_MAX)
        cli_usage_error(command, "\"%s\" is not a process id", text);
    return (pid_t)pid;
}

static void list(const struct census *census, const char *glob) {
    vector_for_each (entry, census) {
        if (main_name_matches(glob, entry->name))
            cli_message("%9d  %s", entry->jvm.pid, entry->name);
    }
}

static void explain(const struct census *census, const char *glob, size_t count) {
    if (count)
        cli_message("\"%s\" fits %zu JVMs; give the pid of one:", glob, count);
    else
        cli_message("no running JVM has the main class or jar \"%s\"; %s", glob,
                    census->count ? "these are running:" : "none is running");
    list(census, count ? glob : "*");
}

/* 0, after a message, unless exactly one fits. */
static pid_t find_named(const char *glob) {
    AUTO(census) struct census census;
    struct error error;
    if (!census_init(&census, &error)) {
        cli_fail(&error);
        return 0;
    }
    const struct census_entry *found = NULL;
    size_t count = 0;
    vector_for_each (entry, &census) {
        if (!main_name_matches(glob, entry->name))
            continue;
        found = entry;
        count++;
    }
    if (count != 1) {
        explain(&census, glob, count);
        return 0;
    }
    cli_message("%s is JVM %d", found->name, found->jvm.pid);
    return found->jvm.pid;
}

pid_t target_find(const struct command *command, const char *text) {
    AUTO_FREE char *copy = must(strdup(text));
    const char *trimmed = text_trim(copy);
    if (!main_name_is_plausible(trimmed))
        return parse_pid(command, trimmed);
    pid_t pid = find_named(trimmed);
    if (!pid)
        exit(EXIT_FAILURE);
    return pid;
}
