/* Reads the java launcher's command line. */
#pragma once

#include "base/cursor.h"

/* The main class, module, jar or source file among the terminated words, of which the first is the program. It points
 * into them. NULL if there is none, or if an @file may hold it. */
const char *command_line_main_name(struct cursor words);
