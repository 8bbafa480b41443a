/* The one place where the agent prints. It is silent in a JVM that has no standard error. */
#pragma once

#include "base/buffer.h"

/* Writes "perf-jvm: TEXT" to standard error as one line, in one write. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Says that this JVM is not as expected, and what is lost by that. */
void log_unknown_jvm(const char *loss);

/* Adds a line end to the text, which must be clean, and writes it with no prefix. */
void log_bare_line(struct buffer *line);
