/* The running JVM that a command is aimed at. */
#pragma once

#include "cli/cli.h"

/* The pid that the text is, or that of the one JVM whose main class or jar it fits. If none or several do, it lists
 * them and exits with EXIT_FAILURE; for a number that is no pid, with EXIT_USAGE. */
pid_t target_find(const struct command *command, const char *text);
