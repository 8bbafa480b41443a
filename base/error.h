/* The error convention: a function that can fail returns false or NULL, and fills the caller's struct error. */
#pragma once

#include <errno.h>
#include <stdbool.h>

struct error {
    int system_code; /* errno, or 0 if no system call failed */
    char text[1024]; /* one line, with no program name and no full stop */
};

void error_format(struct error *error, int system_code, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Both are false, so that `return error_set(...)` fails a function. error_system appends errno's text. */
#define error_set(error, ...) (error_format(error, 0, __VA_ARGS__), error_false())
#define error_system(error, ...) (error_format(error, errno, __VA_ARGS__), error_false())

static inline bool error_false(void) {
    return false;
}
