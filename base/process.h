/* Runs other programs. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

/* Waits for the child, and returns its exit code as a shell would: 128 plus the signal if one ended it. */
int process_wait(pid_t child);

/* Runs a program from PATH with no input, and collects its output and its errors together. */
bool process_capture(const char *const argv[], struct buffer *output, int *exit_code, struct error *error);

/* Whether execvp would find a program of this name. */
bool process_is_on_path(const char *name);
