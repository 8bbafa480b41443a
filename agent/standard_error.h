/* Tells a standard error from a file that merely has its number. */
#pragma once

#include <stdbool.h>

/* False if descriptor 2 is closed, or may belong to a file that the JVM or the program has opened. */
bool standard_error_is_there(void);
