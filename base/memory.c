/* The tool's answer to running out of memory. */
#include "base/memory.h"

#include <err.h>
#include <stdio.h>

void memory_exhausted(void) {
    errx(EXIT_FAILURE, "out of memory");
}

char *must_format(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    must_succeed(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    return text;
}

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    *capacity = needed + needed / 2 + 2;
    return must(reallocarray(items, *capacity, item_size));
}
