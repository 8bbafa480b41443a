/* perf-jvm list. */
#include <stdio.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "capture/jvm/census.h"
#include "capture/jvm/identity.h"
#include "capture/sharing/lodging.h"
#include "cli/cli.h"

/* The name comes last, as it alone may hold blanks. */
#define ROW "%7s  %-12s  %-12s  %-10s  %-5s  %s"

enum { SHORT_ID_LENGTH = 12 }; /* as "docker ps" shows it */

static bool is_open_to_us(const struct jvm *jvm) {
    AUTO_FREE char *root = must_format("/proc/%d/root", jvm->pid);
    return !access(root, F_OK);
}

static const char *describe_agent(const struct jvm *jvm) {
    if (!is_open_to_us(jvm))
        return "?";
    AUTO(lodging) struct lodging lodging;
    lodging_init(&lodging, jvm);
    return lodging_is_in_use(&lodging) ? "yes" : "no";
}

static const char *describe_container(struct identity *identity, const struct jvm *jvm) {
    identity->container[SHORT_ID_LENGTH] = 0;
    if (*identity->container)
        return identity->container;
    return jvm->own_pid == jvm->pid ? "-" : "unnamed";
}

static void print_row(const struct census_entry *entry) {
    const struct jvm *jvm = &entry->jvm;
    struct identity identity;
    identity_init(&identity, jvm);
    AUTO_FREE char *pid = must_format("%d", jvm->pid);
    AUTO_FREE char *row = must_format(ROW, pid, identity.user, describe_container(&identity, jvm),
                                      *identity.version ? identity.version : "?", describe_agent(jvm), entry->name);
    AUTO(buffer) struct buffer clean = {0};
    text_append_clean(&clean, row, strlen(row));
    puts(must_text(&clean));
}

static int run(const struct command *command, int argc, char **argv) {
    while (cli_next_flag(command, argc, argv, "", (const struct option[]){{0}}) != -1)
        continue;
    if (optind < argc)
        cli_usage_error(command, "it takes no argument");
    AUTO(census) struct census census;
    struct error error;
    if (!census_init(&census, &error))
        return cli_fail(&error);
    printf(ROW "\n", "PID", "USER", "CONTAINER", "VERSION", "AGENT", "MAIN");
    vector_for_each (entry, &census) {
        print_row(entry);
    }
    if (!census.count)
        cli_message("no JVM is running here");
    return EXIT_SUCCESS;
}

const struct command list_command = {
    "list",
    "List the JVMs that run here",
    "list\n"
    "Prints a line for each JVM, in containers too: its pid, user, container, Java version, whether the agent is in "
    "it,\n"
    "and its main class or jar. It disturbs none of them. A \"?\" is for what this user may not see.\n",
    run,
};
