/* The one place where the agent prints. */
#pragma once

/* Writes "perf-jvm: TEXT" to standard error as one line, in one write. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
