/* Formats error messages. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_format(struct error *error, int system_code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    error->system_code = system_code;
    size_t length = strlen(error->text);
    if (system_code)
        snprintf(error->text + length, sizeof error->text - length, ": %s", strerror(system_code));
}
