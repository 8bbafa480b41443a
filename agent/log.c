/* Prints to standard error without stdio, whose buffers and locks belong to the program. */
#include "agent/log.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "agent/standard_error.h"
#include "base/cleanup.h"
#include "base/text.h"

/* Agents load before HotSpot ignores SIGPIPE and SIGXFSZ, so a closed pipe or a full file would end the JVM. */
static void write_without_signals(const void *data, size_t size) {
    sigset_t fatal, before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    ssize_t written = write(STDERR_FILENO, data, size);
    if (written < 0 && (errno == EPIPE || errno == EFBIG))
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void log_line(const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    AUTO(buffer) struct buffer line = {0};
    buffer_append_text(&line, "perf-jvm: ");
    text_append_clean(&line, text, strlen(text));
    log_bare_line(&line);
}

void log_unknown_jvm(const char *loss) {
    log_line("this JVM's structures are not those of HotSpot 8 to 25; going on without %s", loss);
}

void log_bare_line(struct buffer *line) {
    if (!standard_error_is_there())
        return;
    buffer_append_byte(line, '\n');
    write_without_signals(line->data, line->size);
}
