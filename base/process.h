/* Runs other programs. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

/* Waits for the child, and returns its exit code as a shell would: 128 plus the signal if one ended it. */
int process_wait(pid_t child);

/* Runs a program from PATH with no input, and collects its output and its errors together. */
bool process_capture(const char *const argv[], struct buffer *output, int *exit_code, struct error *error);

/* Whether execvp would find a program of this name. */
bool process_is_on_path(const char *name);

/* The full path of what `name` leads to from this program's own folder. False, with errno, if nothing is there. */
bool process_find_beside_self(const char *name, char path[PATH_MAX]);

/* What process_supervise asks of its caller. Both functions get `context`. */
struct process_supervisor {
    /* Runs in the child, just before the program. May be NULL. */
    void (*prepare)(void *context);
    /* Is asked every few milliseconds. If it is false, and has set the error, the program is killed. */
    bool (*may_go_on)(void *context, struct error *error);
    void *context;
};

/* Like process_capture, for a program that may hang. It gets a process group of its own, so the terminal's signals do
 * not reach it. Only the first 64 KB of its output are kept. */
bool process_supervise(const char *const argv[], const struct process_supervisor *supervisor, struct buffer *output,
                       struct error *error);
